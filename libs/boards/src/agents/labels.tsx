import type { ReactNode } from 'react';
import type { Agent } from '../model/agent.js';
import { webAddress } from '../model/format.js';
import type { Tone } from '../model/tone.js';
import { Badge } from '../ui/badge.js';
import { OutsideLink } from '../ui/outside-link.js';

const ATTENTION_TONES: Record<string, Tone | undefined> = {
  'waits for a person': 'busy',
  'changes requested': 'busy',
  unreviewed: 'accent',
};

/** Why it needs a person, if it does: "busy" or "idle" would pass it off as well. */
export function AgentBadge({ agent: { attention, status } }: { agent: Agent }): ReactNode {
  if (attention) return <Badge word={attention} tone={ATTENTION_TONES[attention] ?? 'bad'} />;
  return <Badge word={status} tone={status === 'busy' ? 'good' : status === 'idle' ? 'plain' : undefined} />;
}

export function PullRequest({ agent }: { agent: Agent }): ReactNode {
  const { pull_request_url: url, pull_request_state, review } = agent;
  const state = [pull_request_state, review?.replace('_', ' ')].filter(Boolean).join(', ');
  return (
    url && (
      <span>
        <OutsideLink href={webAddress(url)}>Pull request</OutsideLink> {state}
      </span>
    )
  );
}
