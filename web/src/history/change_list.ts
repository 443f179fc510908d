// A history's rows, a few at a time, from any place in it.

import type { Change } from "../data";
import { code, element, fill, table } from "../dom";
import { seconds } from "../units";
import type { Causes } from "./causes";

const ROWS_AT_A_TIME = 50;
const ROWS_BEFORE_A_PICK = 5;

export class ChangeList {
  readonly host = element("div", "rows");
  private readonly earlier = element("button", "", "Show earlier");
  private readonly later = element("button", "", "Show more");
  private changes: Change[] = [];
  /** The rows that are listed, up to but not including `to`. */
  private from = 0;
  private to = 0;

  constructor(private readonly causes: Causes) {
    this.host.tabIndex = 0;
    this.host.setAttribute("role", "group");
    this.host.setAttribute("aria-label", "Changes");
    this.earlier.addEventListener("click", () => this.list(this.from - ROWS_AT_A_TIME, this.to, this.from - 1));
    this.later.addEventListener("click", () => this.list(this.from, this.to + ROWS_AT_A_TIME, this.to));
  }

  show(changes: Change[]): void {
    this.changes = changes;
    this.list(0, ROWS_AT_A_TIME);
    this.host.scrollTop = 0;
  }

  /** Lists the rows around one of the changes, opens its stack and gives it the focus. */
  goTo(change: Change): void {
    const index = this.changes.indexOf(change);
    this.list(index - ROWS_BEFORE_A_PICK, index + ROWS_AT_A_TIME, index)
      ?.querySelector("details")
      ?.toggleAttribute("open");
  }

  private list(from: number, to: number, focused?: number): HTMLElement | undefined {
    this.from = Math.max(from, 0);
    this.to = Math.min(to, this.changes.length);
    const rows = this.changes
      .slice(this.from, this.to)
      .map(([epoch, time, value, , cause]) => [String(epoch), seconds(time), code(value), this.causes.inFull(cause)]);
    const listed = table([">Epoch", ">Time", "Value", "Cause"], rows);
    fill(
      this.host,
      this.from > 0 && this.earlier,
      rows.length > 0 && listed,
      this.to < this.changes.length && this.later,
    );
    const row = focused === undefined ? undefined : listed.tBodies[0]?.rows[focused - this.from];
    if (!row) return undefined;
    row.tabIndex = -1;
    row.focus();
    return row;
  }
}
