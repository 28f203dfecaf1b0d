// The Longline server. It defines, bounds and formats the tools; this only carries them.

import http from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";

export type Call = { tool: string; arguments: unknown };
export type Reply = {
  content: [{ type: "text"; text: string }];
  structuredContent: { summary: string; next?: Call; overflow?: boolean };
  isError: boolean;
};

export const address = () => (process.env.LONGLINE_URL?.trim() || "http://127.0.0.1:8737").replace(/\/+$/, "");
export const shownAddress = () => address().replace(/\/\/[^/]*@/, "//***@");
export const key = () => process.env.LONGLINE_API_KEY?.trim();

const failure = (kind: string, code: string, message: string, next: string) =>
  new Error(`Error (${kind}, ${code}): ${message}\nNext: ${next}`);

// Not `fetch`: Pi sends that through HTTP_PROXY, even to this machine. Hanging up cancels the call's job.
export async function ask<T>(path: string, body?: unknown, signal?: AbortSignal, progress?: (line: string) => void) {
  const credentials = key() && { authorization: `Bearer ${key()}` };
  const headers = { accept: "application/x-ndjson", "content-type": "application/json", ...credentials };
  const options = { method: body ? "POST" : "GET", headers, signal, agent: false, timeout: 660_000 };
  let status: number | undefined;
  let last: any;
  try {
    const reply = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = (address().startsWith("https:") ? https : http).request(address() + path, options, resolve);
      request.on("error", reject).on("timeout", () => request.destroy(new Error("timed out")));
      request.end(body ? JSON.stringify(body) : undefined);
    });
    status = reply.statusCode;
    for await (const line of createInterface({ input: reply })) {
      last = JSON.parse(line);
      if ("progress" in last) progress?.(last.message);
    }
  } catch (error) {
    if (signal?.aborted) throw failure("cancelled", "cancelled", "The call was stopped", "Ask for less, or move on.");
    const reason = error instanceof SyntaxError ? `HTTP ${status}, not JSON` : (error as NodeJS.ErrnoException).code;
    const next = "Ask the user to run `longline serve`, or to set LONGLINE_URL to their server.";
    throw failure("precondition", "unreachable", `No Longline answers at ${shownAddress()} (${reason ?? error})`, next);
  }
  if (status === 200) return last as T;
  const next = "Tell the user; /longline-doctor checks LONGLINE_URL and LONGLINE_API_KEY.";
  throw failure(last?.kind ?? "precondition", last?.code ?? "not_longline", last?.detail ?? `HTTP ${status}`, next);
}

export const run = (call: Call, signal?: AbortSignal, progress?: (line: string) => void) =>
  ask<Reply>(`/v1/tools/${encodeURIComponent(call.tool)}`, call.arguments, signal, progress);
