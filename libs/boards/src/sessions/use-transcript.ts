import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { readTool } from '../data/calls.js';
import { type Reading, usePolling } from '../data/polling.js';
import { isUnderWay, ORCHESTRATOR, type Session } from '../model/session.js';
import type { SessionEvent } from '../model/transcript.js';
import { toastProblem } from '../ui/toast.js';

const TOOL = 'get_agent_session_events';
const PAGE_SIZE = 100;
const SETTLED_MS = 5000;

interface Page {
  status: string;
  events: SessionEvent[];
  next_offset?: number;
}

const readOnce = async (session_id: string, args: object): Promise<Page> =>
  (await readTool<Page>({}, ORCHESTRATOR, TOOL, { session_id, ...args })).data;

/** A page ends early where its texts are long, so it may take several to reach `end`. */
async function readBefore(id: string, end: number): Promise<SessionEvent[]> {
  const events: SessionEvent[] = [];
  for (let offset = Math.max(0, end - PAGE_SIZE); offset < end;) {
    const page = await readOnce(id, { offset, limit: end - offset });
    events.push(...page.events);
    offset = page.next_offset ?? end;
  }
  return events;
}

export async function readWholeText(id: string, offset: number): Promise<string> {
  let text = '';
  for (let text_offset: number | undefined = 0; text_offset !== undefined;) {
    const [event]: SessionEvent[] = (await readOnce(id, { offset, limit: 1, text_offset })).events;
    text += event?.text ?? '';
    text_offset = event?.next_text_offset;
  }
  return text;
}

interface Transcript {
  reading: Reading<Page>;
  events: SessionEvent[];
  isLoadingOlder: boolean;
  /** Absent once the first event is loaded. */
  loadOlder?: () => void;
}

/** The newest events at first, and after that only those that are new. */
export function useTranscript({ session_id, status }: Session): Transcript {
  const reading = usePolling<Page>(
    [ORCHESTRATOR, TOOL, session_id],
    async (attempt, previous) => {
      const known = previous?.events ?? [];
      const place = known.length > 0 ? { offset: known.at(-1)!.offset + 1 } : { tail: true };
      const page = await readTool<Page>(attempt, ORCHESTRATOR, TOOL, {
        session_id,
        limit: PAGE_SIZE,
        ...place,
      });
      const { events, next_offset } = page.data;
      return {
        ...page,
        data: { ...page.data, events: [...known, ...events] },
        refreshInMs: next_offset ? 0 : page.refreshInMs,
      };
    },
    {
      everyMs: (page) => (isUnderWay(status) || isUnderWay(page.status) || page.next_offset ? 0 : SETTLED_MS),
    },
  );
  const [older, setOlder] = useState<SessionEvent[]>([]);
  const events = [...older, ...(reading.data?.events ?? [])];
  const first = events[0]?.offset ?? 0;
  const loading = useMutation({
    mutationFn: async () => setOlder([...(await readBefore(session_id, first)), ...older]),
    onError: toastProblem,
  });
  return {
    reading,
    events,
    isLoadingOlder: loading.isPending,
    loadOlder: first > 0 ? () => loading.mutate() : undefined,
  };
}
