/** The value kept under the key, which is read the first time only. */
export function once<Key, Value>(known: Map<Key, Value>, key: Key, read: () => Value): Value {
  if (!known.has(key)) known.set(key, read());
  return known.get(key)!;
}
