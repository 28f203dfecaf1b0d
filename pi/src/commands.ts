// Read-only commands. Each shows what the server says of itself, then what the `longline` command on this machine says.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import manifest from "../package.json" with { type: "json" };
import { ask, key, shownAddress } from "./server.ts";

const get = <T>(path: string) => ask<T>(path, undefined, AbortSignal.timeout(10_000));

const COMMANDS = {
  version: {
    description: "Show the versions of this package and of Longline",
    argument: "--version",
    first: () => `${manifest.name} ${manifest.version}`,
    check: async () => `version ${(await get<{ version: string }>("/healthz")).version}`,
  },
  config: {
    description: "Show Longline's settings, without secrets",
    argument: "config",
    first: () => `Pi sends ${key() ? "the key in LONGLINE_API_KEY" : "no API key"}`,
    check: async () => (await get<{ status: string }>("/healthz")).status,
  },
  doctor: {
    description: "Check Longline's server, key, workers and providers",
    argument: "doctor",
    first: () => "Checks",
    check: async () => {
      const { tools } = await get<{ tools: unknown[] }>("/v1/tools");
      return `ok, ${tools.length} tools, workers: ${(await get<{ workers: number }>("/readyz")).workers}`;
    },
  },
};

export function registerCommands(pi: ExtensionAPI) {
  for (const [name, { description, argument, first, check }] of Object.entries(COMMANDS)) {
    pi.registerCommand(`longline-${name}`, {
      description,
      async handler(_, ctx) {
        const [[server], local] = await Promise.all([
          Promise.allSettled([check()]),
          pi.exec("longline", [argument], { timeout: 90_000 }),
        ]);
        const isUp = server.status === "fulfilled";
        const output = local.stderr.includes("ENOENT") ? "not installed" : `\n${local.stdout}${local.stderr}`.trimEnd();
        const lines = [
          first(),
          `Server ${shownAddress()}: ${isUp ? server.value : server.reason.message}`,
          `\`longline ${argument}\` on this machine: ${output}`,
        ];
        ctx.ui.notify(lines.join("\n"), isUp ? "info" : "error");
      },
    });
  }
}
