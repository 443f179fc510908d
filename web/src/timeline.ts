// Marks, used heap, dirtied pages and pauses, in lanes over one axis of time.

import { brokenAtGaps, chartIn, draw, gapShading, plotArea, shading, timeAxis, tooltip, valueAxis } from "./chart";
import type { LinePoint, Option, Series } from "./chart";
import { data, type CollectionKind, type Mark, type Step, type TimeRange } from "./data";
import { byId, element, fill, say, swatch } from "./dom";
import { at, largest, sum } from "./lists";
import { spanFacts, spanTitle } from "./span_facts";
import { show, state, update } from "./state";
import { between, epochCount, steps, timesOf } from "./steps";
import { color } from "./theme";
import { TimelineInput } from "./timeline_input";
import { byteUnit, count, counted } from "./units";
import { wholeTime } from "./zoom";

const { marks, collections } = data.timeline;
const LANE_GAP = 30;
const MARKS_HEIGHT = marks.total > 0 ? 30 : 0;
const MARK_SLOTS = 120;
const LANE_HEIGHTS = [110, 56, 56];
const laneTop = (lane: number): number =>
  LANE_GAP + (lane === 0 ? MARKS_HEIGHT : laneTop(lane - 1) + at(LANE_HEIGHTS, lane - 1));
const PLOTS_HEIGHT = laneTop(2) + at(LANE_HEIGHTS, 2);
const AXIS_AND_SLIDER_HEIGHT = 50;
const inLane = (lane: number) => ({ xAxisIndex: lane, yAxisIndex: lane });

const KINDS: [CollectionKind, string][] = [
  ["young", "Young collection"],
  ["full", "Full collection"],
  ["other", "Other collector pause"],
];

/** Collections add the peaks and troughs between states. */
function usedHeap(): [time: number, bytes: number][] {
  const points = steps.map((step): [number, number] => [step.time, step.used]);
  if (collections.shown.length < collections.total) return points;
  for (const [, , time, ms, before, after] of collections.shown) points.push([time, before], [time + ms / 1000, after]);
  return points;
}

function dirtiedPages(): LinePoint[] {
  return steps.flatMap((step, index) => {
    const mean = step.measured > 0 ? step.dirty / step.measured : null;
    return timesOf(between(index, index)).map((time): LinePoint => [time, mean]);
  });
}

function timesWhere(applies: (step: Step) => boolean): TimeRange[] {
  const runs: TimeRange[] = [];
  steps.forEach((step, index) => {
    if (!applies(step)) return;
    const times = timesOf(between(index, index));
    const previous = runs.at(-1);
    if (previous?.[1] === times[0]) previous[1] = times[1];
    else runs.push(times);
  });
  return runs;
}

function filledLine(colorName: string) {
  return {
    type: "line",
    color: color(colorName),
    showSymbol: steps.length === 1,
    lineStyle: { width: 1.5 },
    areaStyle: { opacity: 0.18 },
    emphasis: { disabled: true },
  } as const;
}

function dots(colorName: string, points: number[][]): Series {
  const symbolSize = points.length > 300 ? 3 : 6;
  return {
    type: "scatter",
    ...inLane(2),
    color: color(colorName),
    symbolSize,
    progressive: 0,
    emphasis: { disabled: true },
    data: points,
  };
}

/** Those in view, less any that would be drawn on top of another. */
function visibleMarks(): Mark[] {
  const [start, end] = state.zoom;
  const bySlot = new Map<number, Mark>();
  for (const mark of marks.shown) {
    const slot = Math.floor(((mark[1] - start) / (end - start)) * MARK_SLOTS);
    if (slot >= 0 && slot <= MARK_SLOTS && !bySlot.has(slot)) bySlot.set(slot, mark);
  }
  return [...bySlot.values()];
}

function markFlags(): Series {
  const visible = visibleMarks();
  return {
    id: "marks",
    type: "scatter",
    ...inLane(3),
    color: color("mark"),
    symbol: "triangle",
    symbolRotate: 180,
    symbolSize: 9,
    progressive: 0,
    silent: true,
    label: {
      show: true,
      position: "top",
      distance: 2,
      color: color("text"),
      // The spaces keep neighbours apart.
      formatter: ({ dataIndex }) => `  ${at(visible, dataIndex)[2].slice(0, 30)}  `,
    },
    labelLayout: { hideOverlap: true },
    data: visible.map(([, time]) => [time, 0.2]),
  };
}

function timelineOption(hoveredStep: () => number): Option {
  const used = usedHeap();
  const unit = byteUnit(largest(used.map(([, amount]) => amount)));
  const time = timeAxis(wholeTime);
  return {
    grid: [
      ...LANE_HEIGHTS.map((height, lane) => plotArea({ top: laneTop(lane), height })),
      plotArea({ top: 0, height: MARKS_HEIGHT }),
    ],
    xAxis: [0, 1, 2, 3].map((lane) => ({
      ...time,
      gridIndex: lane,
      show: lane < 3,
      axisLabel: { ...time.axisLabel, show: lane === 2 },
      axisPointer: { snap: false, triggerEmphasis: false },
    })),
    yAxis: [
      { ...valueAxis(`Used heap, ${unit.name}`), gridIndex: 0 },
      { ...valueAxis("Pages dirtied in an epoch"), gridIndex: 1, splitNumber: 2 },
      { ...valueAxis("Pauses, ms"), gridIndex: 2, splitNumber: 2 },
      { gridIndex: 3, show: false, min: 0, max: 1 },
    ],
    axisPointer: { link: [{ xAxisIndex: "all" }] },
    tooltip: tooltip("axis", () => {
      const span = between(hoveredStep(), hoveredStep());
      return [spanTitle(span), ...spanFacts(span)];
    }),
    dataZoom: {
      type: "slider",
      xAxisIndex: [0, 1, 2, 3],
      filterMode: "none",
      startValue: state.zoom[0],
      endValue: state.zoom[1],
      minValueSpan: 0.001,
      left: 52,
      right: 22,
      bottom: 6,
      height: 14,
      brushSelect: false,
      showDetail: false,
      showDataShadow: false,
      borderColor: color("border"),
      fillerColor: color("grid"),
      handleStyle: { color: color("card"), borderColor: color("muted") },
    },
    series: [
      {
        ...filledLine("used"),
        ...inLane(0),
        data: brokenAtGaps(used.map(([when, amount]) => [when, amount / unit.size])),
      },
      { ...filledLine("dirty"), ...inLane(1), data: dirtiedPages() },
      ...LANE_HEIGHTS.map((_, lane) => ({ ...gapShading(), ...inLane(lane) })),
      {
        ...shading(
          timesWhere((step) => step.coarsened > 0),
          "coarsened",
        ),
        ...inLane(1),
      },
      {
        ...shading(
          timesWhere((step) => step.saves > 0),
          "whole-save",
        ),
        ...inLane(1),
      },
      dots(
        "cut",
        steps.map((step) => [step.time, step.pause]),
      ),
      ...KINDS.map(([kind]) =>
        dots(
          kind,
          collections.shown.filter((each) => each[1] === kind).map(([, , when, ms]) => [when, ms]),
        ),
      ),
      markFlags(),
    ],
  };
}

function showLegend(): void {
  const entries: [applies: boolean, color: string, name: string][] = [
    [marks.total > 0, "mark", "Mark"],
    [steps.some((step) => step.gaps > 0), "gap", "Not recorded"],
    [steps.some((step) => step.coarsened > 0), "coarsened", "Coarsened"],
    [steps.some((step) => step.saves > 0), "whole-save", "Whole save"],
    [true, "cut", "heapreel's cut"],
    ...KINDS.map(([kind, name]): [boolean, string, string] => [
      collections.shown.some((each) => each[1] === kind),
      kind,
      name,
    ]),
  ];
  fill(
    byId("timeline-legend"),
    ...entries.map(([applies, name, text]) => applies && element("span", "", swatch(`var(--${name})`), text)),
  );
}

export function showTimeline(): void {
  const host = byId("timeline");
  host.style.height = `${PLOTS_HEIGHT + AXIS_AND_SLIDER_HEIGHT}px`;
  const chart = chartIn(host);
  show(["dark"], () =>
    draw(
      chart,
      timelineOption(() => input.hovered),
    ),
  );
  show(["zoom"], () =>
    chart.setOption({ dataZoom: { startValue: state.zoom[0], endValue: state.zoom[1] }, series: markFlags() }),
  );
  chart.on("datazoom", (event) => {
    const { start, end } = event as { start: number; end: number };
    const time = (share: number) => wholeTime[0] + ((wholeTime[1] - wholeTime[0]) * share) / 100;
    update({ zoom: [time(start), time(end)] });
  });
  const input: TimelineInput = new TimelineInput(chart, PLOTS_HEIGHT);

  showLegend();
  const grouped = epochCount(at(steps, 0));
  const firstEpoch = at(steps, 0).first;
  const untimed = sum(steps.map((step) => step.gcs)) - collections.total;
  say(
    byId("timeline-note"),
    firstEpoch > 0 && `--max-size dropped the epochs before ${firstEpoch}.`,
    steps.some((step) => step.saves > 0) &&
      "A whole save stores every page, so that older epochs can be dropped. What the program dirtied then is not known.",
    untimed > 0 && `Not drawn, as the recorder could not time them: ${counted(untimed, "collection")}.`,
    grouped > 1 &&
      `Folded: each point stands for ${grouped} epochs, with their last heap, mean dirtied pages and longest cut.`,
    collections.shown.length < collections.total &&
      `Folded: the ${count(collections.shown.length)} longest of ${count(collections.total)} collections are drawn.`,
    marks.shown.length < marks.total &&
      `Folded: ${count(marks.shown.length)} of ${count(marks.total)} marks are shown.`,
  );
}
