// A model for Pi that runs in Pi's own process. Each prompt is `{name, arguments}`, and it makes just that tool call.

import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai";

export default function (pi) {
  const faux = fauxProvider({ provider: "scripted", models: [{ id: "echo", contextWindow: 10_000_000 }] });
  pi.registerProvider(faux.provider);
  pi.on("before_agent_start", ({ prompt }) => {
    const call = JSON.parse(prompt);
    const turn = fauxAssistantMessage([fauxToolCall(call.name, call.arguments)], { stopReason: "toolUse" });
    faux.setResponses([turn, fauxAssistantMessage("done")]);
  });
}
