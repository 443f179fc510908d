const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** The unit in which this many bytes read best. */
export function byteUnit(amount: number): { name: string; size: number } {
  const power = Math.min(Math.floor(Math.log2(Math.max(Math.abs(amount), 1)) / 10), BYTE_UNITS.length - 1);
  return { name: BYTE_UNITS[power] ?? "B", size: 1024 ** power };
}

export function bytes(amount: number): string {
  const unit = byteUnit(amount);
  return `${(amount / unit.size).toFixed(unit.size === 1 ? 0 : 1)} ${unit.name}`;
}

export function count(amount: number): string {
  return amount.toLocaleString("en-US", { maximumFractionDigits: 0 });
}

export function counted(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function signed(amount: number, format: (amount: number) => string): string {
  return (amount > 0 ? "+" : "") + format(amount);
}

export function seconds(time: number): string {
  return `${time.toFixed(3)} s`;
}

export function percent(part: number, whole: number): string {
  return `${((100 * part) / Math.max(whole, 1)).toFixed(1)}%`;
}

export function epochs(first: number, last: number): string {
  return first === last ? `epoch ${first}` : `epochs ${first} to ${last}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
