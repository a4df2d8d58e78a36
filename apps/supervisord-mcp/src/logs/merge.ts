/**
 * Several logs' items as one list; all are newest first. Logs share no clock unless each is dated.
 * Otherwise they take turns, so that each is represented. A log's own order is always kept.
 */
export function mergeNewestFirst<Item extends { time?: number }>(
  logs: Item[][],
): { items: Item[]; isByTime: boolean } {
  const isByTime = logs.every((items) => items.length === 0 || items[0]!.time !== undefined);
  const ranked = logs.flatMap((items) => {
    let time = Infinity;
    return items.map((item, rank) => {
      time = Math.min(time, item.time ?? time);
      return { item, order: isByTime ? -time : rank };
    });
  });
  return { items: ranked.sort((a, b) => a.order - b.order).map(({ item }) => item), isByTime };
}
