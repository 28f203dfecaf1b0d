// Shows what is wrong with a request in plain words, at the field that it is about.
import { request } from "./fields.js";

// The validator's wording, and ours.
const PLAIN = [
  [/^Field required/, "This is missing"],
  [/^Input should be a valid (dictionary|object).*/, "This must be an object in braces: {…}"],
  [/^Input should be a valid (list|array).*/, "This must be a list in brackets: […]"],
  [/^Input should be a valid string/, "This must be text in quotes"],
  [/^Input should be/, "This must be"],
  [/^String should match pattern.*/s, "This has a character that is not allowed here"],
  [/^List should have at least 1 item.*/, "Give at least one"],
  [/^(?:String|List|Dictionary) should have (at \w+ \d+ \w+).*/, "This must have $1"],
];

/**
 * Calls `send` with the request that the controls hold. If a field is at fault, the problem is shown there and the
 * focus moves there. The error that is then thrown says only what belongs to no field, which may be nothing.
 */
export async function sendChecked(controls, send) {
  let problems = controls.map((control) => ({ control, text: control.check() })).filter(({ text }) => text);
  for (const control of controls) control.showProblem();
  try {
    if (!problems.length) return await send(request(controls));
  } catch (error) {
    problems = locate(error, controls);
  }
  const atFields = controls.flatMap((control) => problems.find((problem) => problem.control === control) ?? []);
  for (const { control, text } of atFields) control.showProblem(text);
  atFields[0]?.control.focus(atFields[0].line);
  const general = problems.filter(({ control }) => !control);
  throw new Error(general.map(({ text }) => text).join(" "));
}

/** The API joins its complaints with semicolons, and starts each with its field's path: `include.1: …`. */
function locate({ message, code }, controls) {
  const named = (name) => controls.find((control) => control.name === name);
  const path = `(?:${controls.map(({ name }) => name).join("|")})(?:\\.\\S*?)?`;
  return message.split(new RegExp(`; (?=${path}: )`)).map((complaint) => {
    const [, found, text] = complaint.match(new RegExp(`^(${path}): (.*)`, "s")) ?? [];
    // A rule about several fields has no path, but names them in backticks.
    if (!found)
      return { control: code === "invalid_request" && named(complaint.match(/`(\w+)`/)?.[1]), text: complaint };
    const [name, ...inner] = found.split(".");
    const control = named(name);
    const line = inner.length ? control.input.lineOf?.(inner[0]) : undefined;
    const place = inner.map((part) => (/^\d+$/.test(part) ? `item ${Number(part) + 1}` : `\`${part}\``)).join(", ");
    const where = line ? `Line ${line}: ` : place && `In ${place}: `;
    return { control, line, text: where + plainly(text) };
  });
}

function plainly(text) {
  const plain = PLAIN.reduce((result, [pattern, words]) => result.replace(pattern, words), text);
  return `${plain.charAt(0).toUpperCase()}${plain.slice(1)}${/[\w'`]$/.test(plain) ? "." : ""}`;
}
