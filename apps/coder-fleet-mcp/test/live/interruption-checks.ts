import type { Chat } from '@quarterdeck/coder-client';
import { isActive } from '../../src/repositories/activity.js';
import type { Check } from './check.js';
import { differs, notTried } from './fact.js';
import { QUEUE_SLEEP_SECONDS, sleepPrompt, SUB_AGENT_PROMPT, wordQuestion } from './prompts.js';

export const queue: Check = {
  name: 'queue',
  assumption: 'A message to a working agent runs after its turn.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    await agent.send(sleepPrompt(QUEUE_SLEEP_SECONDS));
    const question = wordQuestion();
    if (!isActive(await agent.chat())) throw notTried`the turn ended before a message could be queued`;
    if (!(await agent.send(question.input)).queued) throw differs`a message to a working chat was not queued`;
    await agent.expectAnswer(question);
  },
};

export const interrupt: Check = {
  name: 'interrupt',
  assumption: 'A message that interrupts ends the present turn.',
  needs: 'idle',
  async run(agent) {
    await agent.startLongWork();
    const question = wordQuestion();
    await agent.send(`Forget that command. ${question.input}`, { when_busy: 'interrupt' });
    await agent.expectAnswer(question);
  },
};

export const clearQueue: Check = {
  name: 'clear-queue',
  assumption: 'A queued message can be dropped.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    await agent.startLongWork();
    const question = wordQuestion();
    await agent.send(question.input);
    const { interrupted, dropped } = await agent.cancel();
    if (!interrupted || dropped.length !== 1)
      throw differs`interrupted: ${interrupted}, dropped ${dropped.length} of 1 message`;
    await agent.pause();
    const { messages, queued_messages } = await agent.chats.messages(agent.chatId, { limit: 20 });
    if (queued_messages.length > 0) throw differs`the message is still queued`;
    if (messages.some(({ content }) => content.some(({ text }) => text?.includes(question.input))))
      throw differs`the dropped message was run`;
    const { status } = await agent.details();
    if (status !== 'idle') throw differs`it is ${status} after the cancellation`;
  },
};

const workingChildren = ({ children }: Chat): number => children.filter(isActive).length;

export const subAgentWorks: Check = {
  name: 'sub-agent-is-work',
  assumption: 'A working sub-agent makes the agent `busy`.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    await agent.send(SUB_AGENT_PROMPT);
    const chat = await agent.poll(
      () => agent.chat(),
      (now) => !isActive(now),
      agent.run.timing.turnMs / 2,
    );
    if (chat.children.length === 0) {
      if (await agent.hasCalled(/^spawn_/))
        throw differs`the model spawned one, but the chat has no children`;
      throw notTried`the model spawned no sub-agent`;
    }
    if (isActive(chat)) throw notTried`the model waited for its sub-agent`;
    const { status } = await agent.details();
    if (workingChildren(await agent.chat()) === 0) throw notTried`the sub-agent ended too soon`;
    if (status !== 'busy') throw differs`the agent is ${status} while its sub-agent works`;
  },
};

export const subAgentCancelled: Check = {
  name: 'sub-agent-is-cancelled',
  assumption: 'Cancelling ends a working sub-agent.',
  needs: 'agent',
  chatsOnly: true,
  async run(agent) {
    if (workingChildren(await agent.chat()) === 0) throw notTried`no sub-agent works`;
    await agent.cancel();
    await agent.pause();
    const [chat, { status }] = await Promise.all([agent.chat(), agent.details()]);
    if (workingChildren(chat) > 0 || status !== 'idle')
      throw differs`the agent is ${status}; sub-agents at work: ${workingChildren(chat)}`;
  },
};
