import type { Approval, ChatEvent, ThreadItem, ToolCall } from '@quarterdeck/assistant-wire';

export type ApprovalState = 'open' | 'approved' | 'declined' | 'lapsed';

/** One thing in the conversation. */
export type Entry =
  | { type: 'user' | 'assistant' | 'error' | 'note'; text: string }
  | { type: 'tool'; call: ToolCall }
  | { type: 'approval'; approval: Approval; state: ApprovalState };

export function entriesOf(items: ThreadItem[]): Entry[] {
  return items.map((item) => (item.type === 'error' ? { type: 'error', text: item.error.message } : item));
}

export function withAnswer(entries: Entry[], id: string, state: ApprovalState): Entry[] {
  return entries.map((entry) =>
    entry.type === 'approval' && entry.approval.approval_id === id ? { ...entry, state } : entry,
  );
}

/** The ids of the calls whose approval is in such a state. */
export function callsAskedAbout(entries: Entry[], isWanted: (state: ApprovalState) => boolean): string[] {
  return entries.flatMap((entry) =>
    entry.type === 'approval' && isWanted(entry.state)
      ? entry.approval.actions.map(({ call_id }) => call_id)
      : [],
  );
}

/** Once a turn is over, nothing may still look as if it were under way. */
export function settled(entries: Entry[]): Entry[] {
  const unapproved = callsAskedAbout(entries, (state) => state !== 'approved');
  return entries.map((entry) => {
    if (entry.type === 'approval' && entry.state === 'open') return { ...entry, state: 'lapsed' };
    if (entry.type !== 'tool' || entry.call.status !== 'in_progress') return entry;
    return {
      type: 'tool',
      call: {
        ...entry.call,
        status: 'failed',
        result: unapproved.includes(entry.call.call_id)
          ? 'Not approved, so nothing was done.'
          : 'Stopped. If it had begun, it may have been carried out.',
      },
    };
  });
}

export function withEvent(entries: Entry[], { event, data }: ChatEvent): Entry[] {
  const last = entries.at(-1);
  switch (event) {
    case 'response_delta':
      return last?.type === 'assistant'
        ? entries.with(-1, { ...last, text: last.text + data.delta })
        : [...entries, { type: 'assistant', text: data.delta }];
    case 'tool_call': {
      const place = entries.findIndex(
        (entry) => entry.type === 'tool' && entry.call.call_id === data.call_id,
      );
      return place === -1
        ? [...entries, { type: 'tool', call: data }]
        : entries.with(place, { type: 'tool', call: data });
    }
    case 'approval_required':
      return [...entries, { type: 'approval', approval: data, state: 'open' }];
    case 'error':
      return [...entries, { type: 'error', text: data.message }];
    case 'done':
      return settled(entries);
    case 'thinking':
      return entries;
  }
}
