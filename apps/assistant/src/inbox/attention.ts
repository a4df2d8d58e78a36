import { AppError } from '@quarterdeck/base';
import { ATTENTION_URI, type AttentionItem, AttentionPage, type Reply } from '@quarterdeck/mcp-core';
import { failedReply } from '../servers/replies.js';
import type { CallOptions, ToolServer } from '../servers/tool-server.js';

/** The `data` of a successful `readAttention`. */
export type Attention = Pick<AttentionPage, 'items' | 'problems'>;

/** Reads all pages of a server's attention list into one reply. */
export async function readAttention(server: ToolServer, options: CallOptions): Promise<Reply> {
  // An item may move to the next page between two reads.
  const items = new Map<string, AttentionItem>();
  for (let offset = 0; ;) {
    const reply = await server.read(
      offset > 0 ? `${ATTENTION_URI}?offset=${offset}` : ATTENTION_URI,
      options,
    );
    if (!reply.envelope.success) return reply;
    const page = AttentionPage.safeParse(reply.envelope.data).data;
    if (!page)
      return failedReply(
        new AppError('upstream', `${server.name} gave a list for the inbox that cannot be read.`, {
          hint: 'Run the same version of the server and the assistant.',
        }),
      );
    for (const item of page.items) items.set(item.id, item);
    if ((page.next_offset ?? 0) <= offset) {
      const data: Attention = { items: [...items.values()], problems: page.problems };
      return { envelope: { ...reply.envelope, data }, text: '' };
    }
    offset = page.next_offset!;
  }
}
