import { jsonBytes, pageOfText } from '@quarterdeck/mcp-core';

interface Share {
  text: string;
  next_offset?: number;
}

/** Shares a reply's room among texts: short ones stay whole, and long ones split the rest. */
export function shareRoom(texts: string[], bytes: number, offset = 0): Share[] {
  const shares: Share[] = [];
  let room = bytes;
  const shortestFirst = texts
    .map((text, index) => ({ text, index, size: jsonBytes(text) }))
    .sort((a, b) => a.size - b.size);
  shortestFirst.forEach(({ text, index }, rank) => {
    shares[index] = pageOfText(text, offset, Math.max(8, Math.floor(room / (texts.length - rank))));
    room -= jsonBytes(shares[index].text);
  });
  return shares;
}
