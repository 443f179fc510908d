// Selecting and zooming on the timeline, by pointer and by keyboard.

import type { Chart } from "./chart";
import { byId, onKeys } from "./dom";
import { clamp } from "./lists";
import { show, state, update } from "./state";
import { between, everything, stepAtTime, timesOf, type Span } from "./steps";
import { bringIntoView, wholeTime, zoomBy, zoomTo, zoomToSelection } from "./zoom";

export class TimelineInput {
  /** The step under the pointer. */
  hovered = 0;
  private readonly host = byId("timeline");
  private readonly band = byId("selection-band");
  /** The end of the selection that stays when it is extended. */
  private anchor = 0;
  private dragging = false;

  /** `height` is that of the plots, below which ECharts has its slider. */
  constructor(
    private readonly chart: Chart,
    private readonly height: number,
  ) {
    this.band.style.height = `${height}px`;
    this.listenToPointer();
    this.listenToKeys();
    show(["selection", "zoom"], () => this.highlight(state.selection));
    new ResizeObserver(() => this.highlight(state.selection)).observe(this.host);
  }

  private timeAt(event: MouseEvent): number {
    const x = event.clientX - this.host.getBoundingClientRect().left;
    return clamp(this.chart.convertFromPixel({ xAxisIndex: 0 }, x), ...state.zoom);
  }

  private highlight(span: Span | null): void {
    const [start, end] = timesOf(span ?? everything);
    this.band.hidden = !span || end < state.zoom[0] || start > state.zoom[1];
    if (this.band.hidden) return;
    const x = (time: number) => this.chart.convertToPixel({ xAxisIndex: 0 }, clamp(time, ...state.zoom));
    this.band.style.left = `${x(start)}px`;
    this.band.style.width = `${x(end) - x(start)}px`;
  }

  private listenToPointer(): void {
    const finish = (selection: Span | null) => {
      this.dragging = false;
      update({ selection });
    };
    this.host.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.clientY - this.host.getBoundingClientRect().top > this.height) return;
      this.dragging = true;
      this.hovered = this.anchor = stepAtTime(this.timeAt(event));
    });
    addEventListener("pointermove", (event) => {
      this.hovered = stepAtTime(this.timeAt(event));
      if (this.dragging) this.highlight(between(this.anchor, this.hovered));
    });
    addEventListener("pointerup", () => this.dragging && finish(between(this.anchor, this.hovered)));
    addEventListener("pointercancel", () => this.dragging && finish(state.selection));
    const onWheel = (event: WheelEvent) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomBy(2 ** clamp(-event.deltaY / 200, -1, 1), this.timeAt(event));
    };
    this.host.addEventListener("wheel", onWheel, { passive: false });
  }

  /** Moves the selection's free end. With nothing selected, the first move goes to an edge of what is shown. */
  private move(by: number, extend: boolean): void {
    const { selection } = state;
    let end = Number.isFinite(by) ? stepAtTime(state.zoom[by > 0 ? 0 : 1]) : clamp(by, 0, everything.to);
    if (selection) {
      if (this.anchor !== selection.to) this.anchor = selection.from;
      end = clamp((this.anchor === selection.from ? selection.to : selection.from) + by, 0, everything.to);
    }
    if (!extend || !selection) this.anchor = end;
    update({ selection: between(this.anchor, end) });
    bringIntoView(between(end, end));
  }

  private listenToKeys(): void {
    const page = () => Math.ceil((stepAtTime(state.zoom[1]) - stepAtTime(state.zoom[0]) + 1) / 10);
    onKeys(this.host, {
      ArrowLeft: (event) => this.move(-1, event.shiftKey),
      ArrowRight: (event) => this.move(1, event.shiftKey),
      PageUp: (event) => this.move(-page(), event.shiftKey),
      PageDown: (event) => this.move(page(), event.shiftKey),
      Home: (event) => this.move(-Infinity, event.shiftKey),
      End: (event) => this.move(Infinity, event.shiftKey),
      Escape: () => update({ selection: null }),
      Enter: zoomToSelection,
      "+": () => zoomBy(2),
      "=": () => zoomBy(2),
      "-": () => zoomBy(0.5),
      "0": () => zoomTo(wholeTime),
    });
  }
}
