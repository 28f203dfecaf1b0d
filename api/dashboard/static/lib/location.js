// A view keeps its filters and its place in the address, so that they outlast a reload and work with Back.

/** The parameters after the `?` of `#/path?name=value`. */
export const parameters = () => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));

/** The address of a view, without the parameters that are empty. */
export function viewLink(path, values = {}) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return `#${path}${query && `?${query}`}`;
}
