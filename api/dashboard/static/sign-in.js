// Shown in place of any view when the API asks for a key.
import { signIn } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { form } from "./lib/components.js";

export function signInView({ root }, proceed) {
  document.title = "Sign in · Longline";
  const key = h("input", { id: "key", type: "password", required: true, autocomplete: "current-password" });
  const help = [
    "Use the server's ",
    h("code", "LONGLINE_API_KEY"),
    ", or a key from ",
    h("code", "longline keys"),
    ".",
  ];
  const fields = h("div.field", h("label", { for: "key" }, "API key"), key, h("small", help));
  const enter = () => signIn(key.value.trim()).then(proceed);
  root.append(h("section.card.sign-in", h("h1", "Sign in"), form(fields, "Sign in", enter)));
  key.focus();
}
