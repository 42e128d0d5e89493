/** An element. Children that are strings become text, never markup. */
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const drawnFrom = new WeakMap();

/** Draws only the items that changed, so a half-typed reason survives the next refresh. */
export function sync(container, items, draw) {
  const grew = items.length > container.children.length;
  const atEnd = container.scrollHeight - container.scrollTop - container.clientHeight < 40;
  let changed = false;
  items.forEach((item, place) => {
    const source = JSON.stringify(item, (key, value) => (key === "clicks_in_flight" ? undefined : value));
    const old = container.children[place];
    if (old && drawnFrom.get(old) === source) return;
    const node = draw(item);
    drawnFrom.set(node, source);
    old ? old.replaceWith(node) : container.append(node);
    changed = true;
  });
  while (container.children.length > items.length) container.lastChild.remove();
  if (grew || (changed && atEnd)) container.scrollTop = container.scrollHeight;
}

/** A card's link to its ticket, or null. The sandbox signs whoever is chosen in on the way. */
export function ticketLink(markdown) {
  const [, label, ticket] = markdown.match(/^\[(.+)\]\(.+\/console\/tickets\/(\d+)\)$/) ?? [];
  return ticket ? el("p", { className: "notation" }, el("a", { href: `sandbox/console?ticket=${ticket}`, target: "console" }, label)) : null;
}
