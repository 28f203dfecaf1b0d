// Longline's tools as Pi's own. `tools.json` is the server's list, so they are there even while it is down.

import { stripVTControlCharacters } from "node:util";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { registerCommands } from "./commands.ts";
import { save } from "./overflow.ts";
import { run } from "./server.ts";
import listing from "./tools.json" with { type: "json" };

const GUIDELINES = [listing.instructions, "Longline's tools have a prefix here: its `results` is longline_results."];

const textContent = (text: string) => [{ type: "text" as const, text }];
const printable = (text: string) => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, "");

/** The main argument, with no credentials or query string of a URL. */
function subject({ query, url, urls, job_id, schedule_id }: Record<string, unknown>): string {
  const text = [query ?? url ?? urls ?? job_id ?? schedule_id ?? ""].flat().join(" ");
  const shown = query ? text : text.replace(/[^/\s]*@|[?#;]\S*/g, "");
  return printable(shown.length > 100 ? `${shown.slice(0, 99)}…` : shown).replace(/\s+/g, " ");
}

export default function (pi: ExtensionAPI) {
  for (const tool of listing.tools) {
    const label = `Longline ${tool.title.toLowerCase()}`;
    pi.registerTool<any, { summary: string }>({
      name: `longline_${tool.name}`,
      label,
      description: tool.description,
      promptSnippet: tool.description.split(". ")[0],
      promptGuidelines: GUIDELINES,
      parameters: tool.inputSchema,
      outputSchema: tool.outputSchema,
      annotations: tool.annotations,

      async execute(_id, args, signal, onUpdate) {
        const progress = (summary: string) => onUpdate?.({ content: textContent(summary), details: { summary } });
        const reply = await run({ tool: tool.name, arguments: args }, signal, progress);
        const { summary, overflow } = reply.structuredContent;
        // If the file cannot be saved, the reply still says how to get the rest.
        const note = overflow ? `\n${await save(reply, signal).catch(() => "No file could be saved.")}` : "";
        const text = reply.content[0].text + note;
        // Every version of Pi reports a thrown error. Before 0.99, it takes a result with `isError` for a success.
        if (reply.isError) throw new Error(text);
        return { content: textContent(text), details: { summary }, structuredContent: reply.structuredContent as any };
      },

      renderCall: (args, theme) =>
        new Text(`${theme.fg("toolTitle", theme.bold(label))} ${theme.fg("accent", subject(Object(args)))}`, 0, 0),

      renderResult({ content, details }, { expanded }, theme, { isError }) {
        const text = content[0]?.type === "text" ? content[0].text : "";
        const brief = isError ? (text.match(/^Error .*\nNext: .*/m)?.[0] ?? text) : (details?.summary ?? text);
        const shown = expanded ? text : brief.replace(/<\/?untrusted-\w+>/g, "");
        return new Text(theme.fg(isError ? "error" : expanded ? "toolOutput" : "muted", printable(shown)), 0, 0);
      },
    });
  }
  registerCommands(pi);
}
