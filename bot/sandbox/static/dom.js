/** An element. Children that are strings become text, never markup. */
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const drawnFrom = new WeakMap();

/** An incident's card is redrawn every few seconds, while somebody types its reply. */
function replaceKeepingText(old, node) {
  const typedIn = [...old.querySelectorAll("input")];
  const focused = document.activeElement;
  old.replaceWith(node);
  for (const input of node.querySelectorAll("input")) {
    const before = typedIn.find(({ placeholder }) => placeholder === input.placeholder);
    if (!before) continue;
    input.value = before.value;
    if (before === focused) input.focus();
  }
}

/** Draws only the items that changed, so a half-typed reason survives the next refresh. */
export function sync(container, items, draw) {
  items.forEach((item, place) => {
    const source = JSON.stringify(item);
    const old = container.children[place];
    if (old && drawnFrom.get(old) === source) return;
    const node = draw(item);
    drawnFrom.set(node, source);
    old ? replaceKeepingText(old, node) : container.append(node);
  });
  while (container.children.length > items.length) container.lastChild.remove();
}

/** Runs `update`, and scrolls to what is new, unless somebody is typing in the feed. */
export function follow(feed, update) {
  const [count, height] = [feed.children.length, feed.scrollHeight];
  const atEnd = height - feed.scrollTop - feed.clientHeight < 40;
  update(feed);
  const isNews = feed.children.length > count || (atEnd && feed.scrollHeight !== height);
  if (isNews && !feed.querySelector("input:focus")) feed.scrollTop = feed.scrollHeight;
}

/** A card's link to its ticket or tickets, or null. The sandbox signs whoever is chosen in on the way. */
export function ticketLink(markdown) {
  const [, label, page] = markdown.match(/^\[(.+)\]\(.+\/console\/(\S+)\)$/) ?? [];
  const href = `sandbox/console?${new URLSearchParams({ page })}`;
  return page ? el("p", { className: "notation" }, el("a", { href, target: "console" }, label)) : null;
}
