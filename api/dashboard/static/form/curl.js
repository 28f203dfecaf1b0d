// The `curl` command that sends a request, for any POSIX shell.
const ARGUMENT_BYTES = 100_000; // Linux refuses a single argument of more than 128 KiB.
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function curl(url, request, needsKey) {
  // JSON leaves these as they are, and a terminal would act on them.
  const body = JSON.stringify(request, null, 2).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped);
  const lines = [
    `curl ${quote(url)}`,
    needsKey && '-H "Authorization: Bearer $LONGLINE_API_KEY"',
    "-H 'Content-Type: application/json'",
    new Blob([body]).size < ARGUMENT_BYTES ? `-d ${quote(body)}` : `--data-binary @- <<'JSON'\n${body}\nJSON`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}
