/**
 * The groups keep the order of their first items.
 * @template Item, Key
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @template Item @param {Item[]} items */
export function distinct(items) {
  return [...new Set(items)];
}

/**
 * Runs of `size` consecutive items.
 * @template Item
 * @param {Item[]} items
 * @param {number} size
 */
export function runsOf(items, size) {
  return d3
    .range(Math.ceil(items.length / size))
    .map((run) => items.slice(run * size, (run + 1) * size));
}

/**
 * The values that a map has for these keys.
 * @template Key, Value
 * @param {Map<Key, Value>} map
 * @param {Key[]} keys
 */
export function lookUp(map, keys) {
  return keys.flatMap((key) => {
    const value = map.get(key);
    return value === undefined ? [] : [value];
  });
}
