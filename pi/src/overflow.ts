// What one reply cannot hold goes to a file, which the model can read in parts or grep.

import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Reply, run } from "./server.ts";

const MAX_REPLIES = 100; // About 5 MB.

/** Saves this reply and those that follow it, and gives a note that says where. */
export async function save(reply: Reply, signal?: AbortSignal): Promise<string> {
  const texts = [reply.content[0].text];
  while (reply.structuredContent.overflow && texts.length < MAX_REPLIES) {
    reply = await run(reply.structuredContent.next!, signal);
    texts.push(reply.content[0].text);
  }
  const path = join(await mkdtemp(join(tmpdir(), "longline-")), "output.md");
  await writeFile(path, `${texts.join("\n\n")}\n`, { mode: 0o600 });
  const isWhole = !reply.structuredContent.next && !reply.isError;
  return isWhole ? `The whole output is in ${path}` : `More of it is in ${path}, whose end says how to read on.`;
}
