// Draws a tree of writes, root on top, and lets the reader walk and zoom it.

import { busiestChildren, type Box } from "./call_tree";
import { chartIn, draw, plotArea, tooltip } from "./chart";
import { byId, onKeys } from "./dom";
import { at, clamp, largest } from "./lists";
import { color } from "./theme";
import { counted, percent } from "./units";

const ROW_HEIGHT = 19;
const NARROWEST_SHARE = 0.002;
/** Slivers with deep stacks would make the graph tall and empty. */
const NARROWEST_OPENED_SHARE = 0.01;
const NARROWEST_LABEL = 28;

/** From 0 to 1 across. */
interface PlacedBox {
  box: Box;
  row: number;
  left: number;
  right: number;
}

function ancestorsOf(box: Box): Box[] {
  return box.parent ? [...ancestorsOf(box.parent), box.parent] : [];
}

function layOut(top: Box): PlacedBox[] {
  const placed = ancestorsOf(top).map((box, row) => ({ box, row, left: 0, right: 1 }));
  const place = (box: Box, row: number, left: number) => {
    placed.push({ box, row, left, right: left + box.writes / top.writes });
    if (box.writes / top.writes < NARROWEST_OPENED_SHARE) return;
    for (const child of busiestChildren(box)) {
      if (child.writes / top.writes < NARROWEST_SHARE) break;
      place(child, row + 1, left);
      left += child.writes / top.writes;
    }
  };
  if (top.writes > 0) place(top, placed.length, 0);
  return placed;
}

/** "com.acme.Shop.open(Shop.java:12)" gives "Shop.open:12". */
function labelOf(box: Box): string {
  if (box.kind === "thread") return box.name;
  return box.name.replace(/^(?:[a-z]\w*\.)+(?=[A-Z])/, "").replace(/\([^()]*(:\d+)\)$/, "$1");
}

export class FlameGraph {
  private readonly host = byId("flame");
  private readonly chart = chartIn(this.host);
  private placed: PlacedBox[] = [];
  private top: Box;
  private cursor: Box;

  constructor(private root: Box) {
    this.top = this.cursor = root;
    this.chart.on("click", ({ dataIndex }) => this.zoomTo(at(this.placed, dataIndex).box));
    onKeys(this.host, {
      ArrowUp: () => this.moveTo(this.cursor.parent),
      ArrowDown: () => this.moveTo(busiestChildren(this.cursor)[0]),
      ArrowLeft: () => this.moveSideways(-1),
      ArrowRight: () => this.moveSideways(1),
      Enter: () => this.zoomTo(this.cursor),
      Escape: () => this.zoomTo(this.root),
    });
  }

  setRoot(root: Box): void {
    this.root = root;
    this.zoomTo(root);
  }

  private zoomTo(box: Box): void {
    this.top = this.cursor = box;
    this.redraw();
  }

  private moveSideways(by: number): void {
    const siblings = this.cursor.parent ? busiestChildren(this.cursor.parent) : [];
    this.moveTo(siblings[siblings.indexOf(this.cursor) + by]);
  }

  private moveTo(box: Box | null | undefined): void {
    if (!box) return;
    this.cursor = box;
    if (!this.placed.some((each) => each.box === box)) this.top = box;
    this.redraw();
    const frame = byId("flame-frame");
    const y = ancestorsOf(box).length * ROW_HEIGHT;
    frame.scrollTop = clamp(frame.scrollTop, y + 2 * ROW_HEIGHT - frame.clientHeight, y - ROW_HEIGHT);
  }

  private shareOf(box: Box): string {
    return `${counted(box.writes, "write")}, ${percent(box.writes, this.root.writes)}`;
  }

  redraw(): void {
    const placed = (this.placed = layOut(this.top));
    const rows = largest(placed.map((each) => each.row)) + 1;
    const ink = color("text");
    const fills = Object.fromEntries(
      ["thread", "caller", "site", "folded", "missing"].map((kind) => [kind, color(`flame-${kind}`)]),
    );
    const font = `12px ${getComputedStyle(document.body).fontFamily}`;
    this.host.style.height = `${rows * ROW_HEIGHT}px`;
    byId("flame-cursor").textContent = placed.length > 0 ? `${this.cursor.name}: ${this.shareOf(this.cursor)}` : "";
    draw(this.chart, {
      grid: plotArea({ left: 0, right: 0, top: 0, bottom: 0 }),
      xAxis: { show: false, min: 0, max: 1 },
      yAxis: { show: false, min: 0, max: rows },
      tooltip: tooltip("item", ({ dataIndex }) => [
        at(placed, dataIndex).box.name,
        this.shareOf(at(placed, dataIndex).box),
      ]),
      series: {
        type: "custom",
        progressive: 0,
        data: placed.map((each) => [each.left, each.row]),
        renderItem: ({ dataIndex }, api) => {
          const { box, row, left, right } = at(placed, dataIndex);
          const width = (right - left) * api.getWidth() - 1;
          const shape = {
            x: left * api.getWidth(),
            y: row * ROW_HEIGHT,
            width: Math.max(width, 1),
            height: ROW_HEIGHT - 1,
            r: 2,
          };
          const outline = box === this.cursor && box !== this.root ? { stroke: ink, lineWidth: 1.5 } : {};
          const text = width < NARROWEST_LABEL ? "" : labelOf(box);
          return {
            type: "rect",
            shape,
            style: { fill: fills[box.kind], ...outline },
            textConfig: { position: "insideLeft", distance: 4 },
            textContent: {
              type: "text",
              style: { text, font, fill: ink, width: width - 6, overflow: "truncate", ellipsis: "…" },
            },
          };
        },
      },
    });
  }
}
