import { Deadline } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { signal } from '../../test/fakes.js';
import { interruptChat } from './chat-interruption.js';

/** A family of chats that follows Coder's transitions, and ends an interrupt by the next reading. */
function familyOf(statuses, queued) {
  const [root, ...children] = statuses.map((status, index) => ({ id: `${index}`, status }));
  const queue = Array.from({ length: queued }, (_, id) => ({ id, content: [{ text: `${id}` }] }));
  const state = { root, children, queue, cutQueuedTurn: false };
  state.chats = {
    messages: async () => ({ queued_messages: [...queue] }),
    dropQueued: async () => void queue.shift(),
    async get() {
      const seen = structuredClone({ ...root, children });
      for (const chat of [root, ...children].filter(({ status }) => status === 'interrupting')) {
        chat.isQueuedTurn = chat === root && queue.shift() !== undefined;
        chat.status = chat.isQueuedTurn ? 'running' : 'waiting';
      }
      return seen;
    },
    async interrupt(id) {
      const chat = [root, ...children][id];
      state.cutQueuedTurn ||= chat.isQueuedTurn === true;
      chat.status = chat.status === 'requires_action' ? 'running' : 'interrupting';
    },
  };
  return state;
}

test('from any state, all work ends but a queued turn that is meant to run', async () => {
  const status = fc.constantFrom('waiting', 'running', 'interrupting', 'requires_action', 'error');
  const cases = fc.sample(
    fc.tuple(fc.array(status, { minLength: 1, maxLength: 4 }), fc.nat(2), fc.boolean()),
    {
      seed: 1,
      numRuns: 300,
    },
  );
  await Promise.all(
    cases.map(async ([statuses, queued, clearQueue]) => {
      const family = familyOf(statuses, queued);
      const result = await interruptChat(family.chats, '0', clearQueue, {
        signal,
        deadline: Deadline.in(20_000),
      });
      const isActive = (word) => word !== 'waiting' && word !== 'error';
      expect(result).toMatchObject({
        hasEnded: true,
        wasWorking: statuses.some(isActive),
        queue: { length: queued },
      });
      expect(family.children.filter((chat) => isActive(chat.status))).toEqual([]);
      expect(isActive(family.root.status)).toBe(isActive(statuses[0]) && queued > 0 && !clearQueue);
      expect(family.cutQueuedTurn).toBe(false);
    }),
  );
});
