// Numbers, times and names as people read them.
export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const rough = (number) =>
  number.toLocaleString("en", number < 100 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });
export const seconds = (timestamp) => Date.parse(timestamp) / 1000;
export const moment = (time) => new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const clock = (time, timeStyle = "short") => new Date(time * 1000).toLocaleTimeString([], { timeStyle });

/** The name of an API key, as a job's `owner` or the signed-in account gives it. LONGLINE_API_KEY has none. */
export const keyName = (key) => key?.name ?? "Server key";

/** A URL without its scheme, and with its letters decoded. Escapes of spaces and invisible characters stay. */
export function readableUrl(url) {
  const decode = (escapes) => {
    try {
      return decodeURIComponent(escapes).replace(/[^\p{L}\p{M}\p{N}\p{P}\p{S}]/gu, encodeURIComponent);
    } catch {
      return escapes; // They are not UTF-8.
    }
  };
  return url.replace(/^https?:\/\//, "").replace(/(%[89a-f][0-9a-f])+/gi, decode);
}

/** An error code in words: `http_502` becomes "HTTP 502", and `connection_failed` "connection failed". */
export const cause = (code) => code?.replace(/^http_/, "HTTP ").replaceAll("_", " ");

export function duration(span) {
  if (span < 1) return `${Math.max(0, Math.round(span * 1000))} ms`;
  if (span < 59.5) return `${rough(span)} s`;
  const [whole, minutes, hours] = [1, 60, 3600].map((unit) => Math.floor(Math.round(span) / unit));
  const rest = (amount, unit) => (amount % 60 ? ` ${amount % 60} ${unit}` : "");
  if (!hours) return `${minutes} min${rest(whole, "s")}`;
  return hours < 48 ? `${hours} h${rest(minutes, "min")}` : `${Math.floor(hours / 24)} days`;
}

/** An estimate, in one unit. */
export function timeLeft(span) {
  const [unit, name] = span < 90 ? [1, "s"] : span < 5400 ? [60, "min"] : [3600, "h"];
  return `about ${count(Math.ceil(span / unit))} ${name} left`;
}

export function ago(time) {
  const past = Date.now() / 1000 - time;
  if (past < 60) return "just now";
  if (past < 3600) return `${Math.floor(past / 60)} min ago`;
  return past < 86400 ? `${Math.floor(past / 3600)} h ago` : `${counted(Math.floor(past / 86400), "day")} ago`;
}

/** `max_pages` becomes "Max pages". */
export function label(name) {
  const words = name.replaceAll("_", " ").replace(/\burl/g, "URL").replace("llms txt", "Use llms.txt");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
