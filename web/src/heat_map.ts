// Changed pages by address and time.

import { color as colors } from "echarts/core";
import { chartIn, draw, gapShading, plotArea, timeAxis, tooltip, type Option, type Series } from "./chart";
import { data } from "./data";
import { byId, say } from "./dom";
import { at, sum } from "./lists";
import { selectedSpan, show } from "./state";
import { epochCount, epochsIn, stepsIn, timesOf, visibleTimesOf, type Span } from "./steps";
import { color } from "./theme";
import { bytes, capitalized, count, counted, epochs, percent } from "./units";

const MAX_COLUMNS = 80;
const PAGE_SIZE = 4096;
const { bands, bandSize } = data.heat;

interface Cell {
  span: Span;
  band: number;
  pages: number;
  /** Of the band's pages, in a mean epoch. */
  share: number;
}

function cellsOf(whole: Span, stepsPerColumn: number): Cell[] {
  const cells: Cell[] = [];
  for (let from = whole.from; from <= whole.to; from += stepsPerColumn) {
    const span = { from, to: Math.min(from + stepsPerColumn - 1, whole.to) };
    const room = (sum(stepsIn(span).map((step) => step.measured)) * bandSize) / PAGE_SIZE;
    bands.forEach((each, band) => {
      const pages = sum(each.pages.slice(span.from, span.to + 1));
      if (pages > 0) cells.push({ span, band, pages, share: pages / room });
    });
  }
  return cells;
}

function tiles(cells: Cell[]): Series {
  const ramp = ["heat-low", "heat-middle", "heat-high"].map(color);
  return {
    type: "custom",
    progressive: 0,
    encode: { x: [0, 1], y: 2 },
    data: cells.map((cell) => [...timesOf(cell.span), cell.band]),
    renderItem: ({ dataIndex }, api) => {
      const cell = at(cells, dataIndex);
      const [left = 0, middle = 0] = api.coord([api.value(0), cell.band]);
      const [right = 0] = api.coord([api.value(1), cell.band]);
      const [, height = 0] = [api.size?.([0, 1]) ?? []].flat();
      // Whole pixels leave no seams.
      const [x, y] = [Math.round(left), Math.round(middle - height / 2)];
      const shape = { x, y, width: Math.max(Math.round(right) - x, 1), height: Math.round(middle + height / 2) - y };
      return { type: "rect", shape, style: { fill: colors.lerp(Math.sqrt(Math.min(cell.share, 1)), ramp) } };
    },
  };
}

/** A line wherever the axis skips addresses. */
function breaks(): Series {
  const follows = (band: number) =>
    BigInt(at(bands, band).address) - BigInt(at(bands, band - 1).address) === BigInt(bandSize);
  const [start, end] = visibleTimesOf(selectedSpan());
  return {
    type: "custom",
    silent: true,
    data: bands.flatMap((_, band) => (band === 0 || follows(band) ? [] : [[start, band]])),
    renderItem: (_, api) => {
      const [x1 = 0, above = 0] = api.coord([start, api.value(1)]);
      const [x2 = 0, below = 0] = api.coord([end, Number(api.value(1)) - 1]);
      const y = Math.round((above + below) / 2) + 0.5;
      return { type: "line", shape: { x1, x2, y1: y, y2: y }, style: { stroke: color("muted"), lineDash: [4, 4] } };
    },
  };
}

function heatOption(cells: Cell[]): Option {
  return {
    grid: plotArea({ left: 24 + 7 * (bands.at(-1)?.address.length ?? 0), top: 8 }),
    xAxis: timeAxis(visibleTimesOf(selectedSpan())),
    yAxis: {
      type: "category",
      data: bands.map((band) => band.address),
      axisTick: { show: false },
      axisLine: { onZero: false, lineStyle: { color: color("border") } },
      axisLabel: {
        color: color("muted"),
        fontFamily: "monospace",
        fontSize: 11,
        interval: Math.floor(bands.length / 8),
      },
    },
    tooltip: tooltip("item", ({ dataIndex }) => {
      const cell = at(cells, dataIndex);
      return [
        `${bytes(bandSize)} from ${at(bands, cell.band).address}`,
        capitalized(epochs(...epochsIn(cell.span))),
        `${counted(cell.pages, "page")} changed: ${percent(cell.share, 1)} an epoch`,
      ];
    }),
    series: [tiles(cells), breaks(), gapShading()],
  };
}

export function showHeatMap(): void {
  const chart = chartIn(byId("heat"));
  show(["selection", "dark"], () => {
    const span = selectedSpan();
    const stepsPerColumn = Math.ceil((span.to - span.from + 1) / MAX_COLUMNS);
    const cells = cellsOf(span, stepsPerColumn);
    draw(chart, heatOption(cells));
    const epochsPerColumn = stepsPerColumn * epochCount(at(stepsIn(span), 0));
    say(
      byId("heat-note"),
      `${counted(sum(cells.map((cell) => cell.pages)), "page")} changed, by the program or the collector.`,
      `A row is ${bytes(bandSize)}, and a dashed line skips rows that never changed.`,
      epochsPerColumn > 1 && `Folded: a column is ${count(epochsPerColumn)} epochs.`,
      stepsIn(span).some((step) => step.saves > 0) && "Whole saves are blank, and not counted.",
      stepsIn(span).some((step) => step.gaps > 0) && "Gaps are shaded, and not counted.",
    );
  });
}
