// Where the bytes are: nested rectangles, each with an area in proportion to its size.

const SMALLEST_TILE_AREA = 500;
const MOST_TILES_IN_FOLDER = 60;
const LABEL_HEIGHT = 20;

// Fills the box in strips. A strip takes the next item for as long as that makes its tiles squarer.
function* squarified(items, { x, y, width, height }) {
  const scale = (width * height) / items.reduce((sum, item) => sum + item.size, 0);
  const areas = items.map((item) => item.size * scale);
  for (let start = 0, end = 0; start < items.length; start = end) {
    const side = Math.min(width, height);
    let total = 0;
    for (let best = Infinity; end < items.length; end += 1) {
      const square = ((total + areas[end]) / side) ** 2;
      const stretch = Math.max(square / areas[end], areas[start] / square);
      if (stretch > best) break;
      best = stretch;
      total += areas[end];
    }
    const thickness = total / side;
    const isColumn = width >= height;
    for (let at = start, offset = 0; at < end; at += 1) {
      const length = areas[at] / thickness;
      yield isColumn
        ? [items[at], { x, y: y + offset, width: thickness, height: length }]
        : [items[at], { x: x + offset, y, width: length, height: thickness }];
      offset += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
}

// The largest children, and one item for all that would be too small to see.
function visibleChildren(folder, area) {
  const sorted = folder.children.filter((child) => child.size > 0).sort(ORDERS.size);
  const isVisible = (child) => (child.size / folder.size) * area >= SMALLEST_TILE_AREA;
  const shown = sorted.slice(0, MOST_TILES_IN_FOLDER).filter(isVisible);
  if (sorted.length - shown.length < 2) return sorted;
  const files = sorted.slice(shown.length).flatMap((child) => child.files);
  const size = files.reduce((sum, file) => sum + file.size, 0);
  return [...shown, { name: counted(files.length, "other file"), files, size, standsFor: folder }];
}

function* tiles(folder, box, onChoose) {
  for (const [item, place] of squarified(visibleChildren(folder, box.width * box.height), box)) {
    const isFrame = item.isFolder && place.width > 70 && place.height > 2.5 * LABEL_HEIGHT;
    const label = `${item.name} · ${sizeText(item.size)}`;
    const hasRoom = place.width > 32 && place.height >= LABEL_HEIGHT;
    const words = !isFrame && place.height >= 2 * LABEL_HEIGHT ? `${item.name}\n${sizeText(item.size)}` : label;
    const tile = element("div", isFrame ? "tile frame" : "tile", hasRoom ? words : "");
    tile.dataset.origin = gravestOrigin(item.files);
    tile.title = label;
    tile.style.left = `${place.x}px`;
    tile.style.top = `${place.y}px`;
    tile.style.width = `${place.width}px`;
    tile.style.height = `${place.height}px`;
    tile.addEventListener("click", () => onChoose(item.standsFor ?? item));
    yield tile;
    if (!isFrame) continue;
    const inside = {
      x: place.x + 3,
      y: place.y + LABEL_HEIGHT,
      width: place.width - 6,
      height: place.height - LABEL_HEIGHT - 3,
    };
    yield* tiles(item, inside, onChoose);
  }
}

function drawTreemap(container, root, onChoose) {
  container.hidden = !root?.size;
  if (container.hidden) return;
  const box = { x: 0, y: 0, width: container.clientWidth, height: container.clientHeight };
  container.replaceChildren(...tiles(root, box, onChoose));
  const largest = root.files.reduce((a, b) => (b.size > a.size ? b : a));
  container.ariaLabel =
    `Where the bytes are. The largest file is ${largest.path}, with ${sizeText(largest.size)} ` +
    `of ${sizeText(root.size)}. The tree below has every size.`;
}
