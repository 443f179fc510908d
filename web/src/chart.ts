// The parts of Apache ECharts that the page uses, and the look that its charts share.

import { CustomChart, LineChart, ScatterChart } from "echarts/charts";
import type { CustomSeriesOption, LineSeriesOption, ScatterSeriesOption } from "echarts/charts";
import { DataZoomSliderComponent, GridComponent, MarkAreaComponent, TooltipComponent } from "echarts/components";
import type { DataZoomComponentOption, GridComponentOption, TooltipComponentOption } from "echarts/components";
import { init, use, type ComposeOption, type EChartsType } from "echarts/core";
import { LabelLayout } from "echarts/features";
import { CanvasRenderer } from "echarts/renderers";
import { data, type TimeRange } from "./data";
import { element } from "./dom";
import { color } from "./theme";

use([CanvasRenderer, LabelLayout, CustomChart, LineChart, ScatterChart]);
use([DataZoomSliderComponent, GridComponent, MarkAreaComponent, TooltipComponent]);

export type Chart = EChartsType;
export type Series = CustomSeriesOption | LineSeriesOption | ScatterSeriesOption;
export type Option = ComposeOption<Series | DataZoomComponentOption | GridComponentOption | TooltipComponentOption>;

export function chartIn(host: HTMLElement): Chart {
  const chart = init(host);
  new ResizeObserver(() => {
    if (host.clientWidth > 0 && host.clientWidth !== chart.getWidth()) chart.resize();
  }).observe(host);
  return chart;
}

/** Replaces all that the chart showed. */
export function draw(chart: Chart, option: Option): void {
  const textStyle = { fontFamily: getComputedStyle(document.body).fontFamily };
  chart.setOption({ animation: false, textStyle, ...option }, { notMerge: true });
  const host = chart.getDom();
  if (host.clientWidth !== chart.getWidth() || host.clientHeight !== chart.getHeight()) chart.resize();
}

/** ECharts would read a string as HTML, so the lines go in as elements. The first is the title. */
export function tooltip(
  trigger: "item" | "axis",
  lines: (point: { seriesIndex: number; dataIndex: number }) => (string | false)[],
): TooltipComponentOption {
  return {
    trigger,
    confine: true,
    transitionDuration: 0,
    backgroundColor: color("card"),
    borderColor: color("border"),
    textStyle: { color: color("text"), fontSize: 12 },
    formatter: (points) => {
      const { seriesIndex = 0, dataIndex = 0 } = [points].flat()[0] ?? {};
      const shown = lines({ seriesIndex, dataIndex }).map((line) => line !== false && element("div", "", line));
      return element("div", "tooltip", ...shown);
    },
  };
}

export function timeAxis([min, max]: TimeRange) {
  return {
    type: "value",
    min,
    max,
    axisLine: { onZero: false, lineStyle: { color: color("border") } },
    axisTick: { show: false },
    splitLine: { show: false },
    axisLabel: {
      color: color("muted"),
      hideOverlap: true,
      showMinLabel: false,
      showMaxLabel: false,
      formatter: (time: number) => `${Number(time.toFixed(6))} s`,
    },
  } as const;
}

/** A series that draws only a band over each range of time. */
export function shading(ranges: TimeRange[], colorName: string): LineSeriesOption {
  const areas = ranges.map(([start, end]): [{ xAxis: number }, { xAxis: number }] => [
    { xAxis: start },
    { xAxis: end },
  ]);
  return { type: "line", data: [], markArea: { silent: true, itemStyle: { color: color(colorName) }, data: areas } };
}

export function gapShading(): LineSeriesOption {
  return shading(data.timeline.gaps, "gap");
}

/** A line breaks at a point without a value. */
export type LinePoint = [time: number, value: number | null];

/** The points in order of time, with no line across a time in which the recorder was stopped. */
export function brokenAtGaps(points: LinePoint[]): LinePoint[] {
  const breaks = data.timeline.gaps.map(([start, end]): LinePoint => [(start + end) / 2, null]);
  return [...points, ...breaks].sort((a, b) => a[0] - b[0]);
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });

export function valueAxis(name: string) {
  return {
    type: "value",
    name,
    nameGap: 9,
    nameTextStyle: { color: color("text"), align: "left", fontWeight: 600 },
    splitNumber: 3,
    axisLine: { show: false },
    axisTick: { show: false },
    axisLabel: { color: color("muted"), formatter: (value: number) => compact.format(value) },
    splitLine: { lineStyle: { color: color("grid") } },
  } as const;
}

/** ECharts would otherwise move a plot to fit its labels, and plots that share an axis must line up. */
export function plotArea(edges: GridComponentOption): GridComponentOption {
  return { left: 52, right: 20, top: 26, bottom: 24, outerBoundsMode: "none", ...edges };
}
