import type { ChatEvent } from '@quarterdeck/coder-client';
import { withinTime } from '@quarterdeck/base';
import type { Check } from './check.js';
import { isBefore, readAccess } from './deployment.js';
import { differs, fact, notTried } from './fact.js';
import { PLAN_PROMPT, sleepPrompt, wordQuestion } from './prompts.js';

export const status: Check = {
  name: 'status-and-since',
  assumption: 'A turn shows as `busy`, then `idle`, and `status_since` moves each time.',
  needs: 'idle',
  async run(agent) {
    const before = await agent.details();
    await agent.send(sleepPrompt(5));
    const isChat = before.kind === 'chat';
    const during = await (isChat ? agent.details() : agent.untilBusy());
    if (during.status === 'idle' && (!isChat || (await agent.chat()).status === 'waiting'))
      throw notTried`the agent was not seen in its turn`;
    await agent.ending();
    const after = await agent.details();
    const { agents } = await agent.run.fleet.call('list_agents', { name_pattern: agent.name });
    if (during.status !== 'busy' || after.status !== 'idle' || agents[0]?.status !== 'idle')
      throw differs`in a turn it is ${during.status}, then ${after.status}, and listed as ${agents[0]?.status}`;
    // Only Coder's own times are compared, since this machine's clock may differ.
    const [first = NaN, second = NaN, third = NaN] = [before, during, after].map(({ status_since }) =>
      Date.parse(status_since ?? ''),
    );
    if (Number.isNaN(first + second + third)) throw differs`status_since is missing`;
    if (second <= first || third <= second)
      throw differs`status_since moved by ${second - first} ms when the turn began, and ${third - second} ms when it ended`;
  },
};

export const answer: Check = {
  name: 'answer-after-wait',
  assumption: 'A wait gives the answer to the latest message.',
  needs: 'idle',
  async run(agent) {
    const question = wordQuestion();
    await agent.send(question.input);
    await agent.expectAnswer(question);
  },
};

export const watch: Check = {
  name: 'watch-socket',
  assumption: "The watch socket opens and tells of a turn's end.",
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    const { quietMs, turnMs } = agent.run.timing;
    const events: ChatEvent[] = [];
    const hear = (event: ChatEvent): void => void (event.chat.id === agent.chatId && events.push(event));
    const isEnd = ({ kind, chat }: ChatEvent): boolean =>
      kind === 'status_change' && chat.status === 'waiting';
    const controller = new AbortController();
    try {
      const socket = await withinTime({ ms: turnMs }, () => agent.chats.watch(hear, controller.signal));
      if (!socket) throw differs`the socket does not open`;
      await agent.send(wordQuestion().input);
      await agent.ending();
      if (!(await agent.poll(async () => events.some(isEnd), Boolean, quietMs)))
        throw differs`the socket opens, but none of the chat's ${events.length} events ends the turn`;
    } finally {
      controller.abort();
    }
  },
};

export const modelAndEffort: Check = {
  name: 'model-and-effort',
  assumption: 'A message that names the default model and an effort is answered.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    const { models = [] } = await readAccess(agent.run.deployment);
    // Another model than the default could cost much more.
    const model = models.find(({ is_default }) => is_default) ?? models[0];
    if (!model) throw notTried`Coder shows no model`;
    const effort = (['low', 'medium', 'high'] as const).find((one) => model.reasoning_efforts.includes(one));
    const question = wordQuestion();
    await agent.send(question.input, { model: model.id, effort });
    await agent.expectAnswer(question);
    if (!effort) throw notTried`the model was accepted, but it lists no effort to try`;
  },
};

export const plan: Check = {
  name: 'plan-mode',
  assumption: '`plan: true` gives a plan or a question.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    await agent.send(PLAN_PROMPT, { plan: true });
    const { awaits, answer } = await agent.ending();
    if ((await agent.chat()).plan_mode !== 'plan') throw differs`the chat is not in plan mode`;
    if (awaits && answer) return fact`it gave a ${awaits}`;
    if (awaits || (await agent.hasCalled(/^(propose_plan|ask_user_question)$/)))
      throw differs`the model planned or asked, but the wait does not show it`;
    throw notTried`the model neither proposed a plan nor asked`;
  },
};

export const planEnds: Check = {
  name: 'plan-mode-ends',
  assumption: '`plan: false` ends plan mode.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    if ((await agent.chat()).plan_mode !== 'plan') throw notTried`the chat never was in plan mode`;
    const question = wordQuestion();
    await agent.send(`Drop the plan. ${question.input}`, { plan: false });
    if ((await agent.chat()).plan_mode) throw differs`the chat stays in plan mode`;
    if ((await agent.expectAnswer(question)).awaits) throw differs`the wait still shows a plan or question`;
  },
};

export const cost: Check = {
  name: 'cost',
  assumption: 'From 2.36, Coder tells a cost or counts unpriced requests.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    if (isBefore(agent.run.deployment, 36)) throw notTried`Coder tells costs from 2.36`;
    const { cost_usd, unpriced_requests } = await agent.details();
    // The amount is the user's business.
    if (cost_usd || unpriced_requests) return fact`priced: ${Boolean(cost_usd)}`;
    throw differs`after several turns the cost is ${cost_usd}, with no unpriced request`;
  },
};
