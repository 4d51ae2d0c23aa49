// The tree of files. Only open folders have rows, and a long folder gets them a page at a time.

const PAGE_OF_ROWS = 200;
const ORIGIN_BADGES = { unexplained: "badge bad", generated: "badge warn" };

class Tree {
  #items = new WeakMap(); // row -> { entry } or, for a row that shows more, { folder }
  #rows = new Map(); // entry -> row
  #shown = new Map(); // open folder -> how many of its children have rows
  #root = null;
  #order = ORDERS.name;

  constructor(container, onSelect) {
    this.container = container;
    this.onSelect = onSelect;
    container.addEventListener("click", (event) => this.#activate(event.target.closest(".row")));
    container.addEventListener("keydown", (event) => this.#press(event));
  }

  // Folders open level by level, for as long as that stays within `rowBudget`.
  show(root, order, rowBudget) {
    this.#root = root;
    this.#order = order;
    this.#shown = new Map();
    const waiting = root ? [root] : [];
    for (const folder of waiting) {
      const rows = Math.min(folder.children.length, PAGE_OF_ROWS);
      const isTheOnlyWayIn = folder.depth === 1 && root.children.length === 1 && folder.parent.children.length === 1;
      if (rows > rowBudget && folder.depth > 0 && !isTheOnlyWayIn) continue;
      rowBudget -= rows;
      this.#shown.set(folder, PAGE_OF_ROWS);
      waiting.push(...this.#sorted(folder).slice(0, rows).filter((child) => child.isFolder));
    }
    this.#draw();
    this.container.hidden = !root;
    this.container.scrollTop = 0;
    if (root) this.container.firstChild.tabIndex = 0;
  }

  // The entry must be in the first page of its folder.
  reveal(entry) {
    for (let part = entry; part; part = part.parent) {
      if (part.isFolder && !this.#shown.has(part)) this.#shown.set(part, PAGE_OF_ROWS);
    }
    this.#draw();
    this.select(this.#rows.get(entry) ?? this.container.firstChild);
  }

  select(row) {
    if (!row) return;
    for (const other of this.container.querySelectorAll('[tabindex="0"]')) {
      other.tabIndex = -1;
      other.ariaSelected = "false";
    }
    row.tabIndex = 0;
    row.ariaSelected = "true";
    row.focus();
    const { entry } = this.#items.get(row);
    if (entry) this.onSelect(entry);
  }

  #sorted(folder) {
    return folder.children.sort(this.#order);
  }

  #draw() {
    const scrolled = this.container.scrollTop;
    const rows = document.createDocumentFragment();
    this.#rows.clear();
    if (this.#root) this.#addRows(rows, this.#root);
    this.container.replaceChildren(rows);
    this.container.scrollTop = scrolled;
  }

  #addRows(rows, folder) {
    const children = this.#sorted(folder);
    const shown = this.#shown.get(folder);
    children.slice(0, shown).forEach((entry, position) => {
      const row = this.#row({ entry }, entry.name, entry.depth);
      row.ariaPosInSet = position + 1;
      row.ariaSetSize = children.length;
      row.append(originLabel(entry), element("span", "size", sizeText(entry.size)));
      if (entry.isFolder) row.ariaExpanded = this.#shown.has(entry);
      this.#rows.set(entry, row);
      rows.append(row);
      if (this.#shown.has(entry)) this.#addRows(rows, entry);
    });
    if (children.length > shown) {
      const row = this.#row({ folder }, `Show more (${(children.length - shown).toLocaleString("en")} left)`, folder.depth + 1);
      row.classList.add("further");
      rows.append(row);
    }
  }

  #row(item, name, depth) {
    const row = element("div", "row");
    row.setAttribute("role", "treeitem");
    row.tabIndex = -1;
    row.ariaLevel = depth + 1;
    row.style.setProperty("--depth", depth);
    row.append(element("code", "", name));
    this.#items.set(row, item);
    return row;
  }

  #activate(row) {
    if (!row) return;
    const { entry, folder } = this.#items.get(row);
    if (entry && !entry.isFolder) return this.select(row);
    const next = entry ?? folder.children[this.#shown.get(folder)];
    if (folder) this.#shown.set(folder, this.#shown.get(folder) + PAGE_OF_ROWS);
    else if (!this.#shown.delete(entry)) this.#shown.set(entry, PAGE_OF_ROWS);
    this.#draw();
    this.select(this.#rows.get(next));
  }

  #press(event) {
    const row = event.target.closest(".row");
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const { entry, folder } = this.#items.get(row);
    const toggle = () => this.#activate(row);
    const action = {
      ArrowDown: () => this.select(row.nextSibling),
      ArrowUp: () => this.select(row.previousSibling),
      ArrowRight: () => (row.ariaExpanded === "false" ? toggle() : row.ariaExpanded && this.select(row.nextSibling)),
      ArrowLeft: () => (row.ariaExpanded === "true" ? toggle() : this.select(this.#rows.get(folder ?? entry.parent))),
      Home: () => this.select(this.container.firstChild),
      End: () => this.select(this.container.lastChild),
      Enter: toggle,
      " ": toggle,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function originLabel(entry) {
  const origin = gravestOrigin(entry.files);
  const badge = ORIGIN_BADGES[origin];
  if (!entry.isFolder) return element(badge ? "span" : "small", badge, origin);
  if (!badge) return element("small", "", counted(entry.files.length, "file"));
  const odd = entry.files.filter((file) => file.origin === origin).length;
  return element("span", badge, `${odd.toLocaleString("en")} ${origin}`);
}
