export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** How many of the sorted values are below this one. */
export function countBelow(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function nearest(sorted, value) {
  const after = Math.min(countBelow(sorted, value), sorted.length - 1);
  return after && value - sorted[after - 1] < sorted[after] - value ? after - 1 : after;
}

export function summed(steps, divisor = 1) {
  let total = 0;
  return Float64Array.from(steps, (step) => (total += step) / divisor);
}

export function clock(seconds, withTenths = false) {
  const tenths = Math.floor(seconds * 10 + 1e-3);
  const two = (value) => String(Math.floor(value) % 60).padStart(2, "0");
  const hours = Math.floor(tenths / 36000);
  const start = hours ? `${hours}:${two(tenths / 600)}` : Math.floor(tenths / 600);
  return `${start}:${two(tenths / 10)}${withTenths ? `.${tenths % 10}` : ""}`;
}
