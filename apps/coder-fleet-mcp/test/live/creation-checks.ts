import { hasStatus } from '@quarterdeck/coder-client/rules';
import { AGENT_LABEL } from '../../src/repositories/chat-creation.js';
import type { Check } from './check.js';
import { isBefore, readAccess } from './deployment.js';
import { differs, fact, notTried } from './fact.js';
import { causeOf } from './fleet.js';
import { hashQuestion, limited, wordQuestion } from './prompts.js';
import type { TestAgent } from './test-agent.js';

export const api: Check = {
  name: 'api-version',
  assumption: 'Coder tells its version, and serves Chats where that version should.',
  async run({ run: { deployment } }) {
    const { version, chats, tasks } = deployment;
    if (!version) throw differs`Coder sends no version that can be read`;
    if (!chats && !tasks) throw differs`Coder offers neither Chats nor Tasks`;
    const expected = isBefore(deployment, 37) ? '/api/experimental/chats' : '/api/v2/chats';
    if (chats && chats.path !== expected) throw differs`Chats are at ${chats.path}, not at ${expected}`;
  },
};

export const access: Check = {
  name: 'permission-and-models',
  assumption: 'Where it serves Chats, Coder says whether you may chat, and lists your models.',
  async run({ run: { deployment } }) {
    if (!deployment.chats) throw notTried`the deployment has only Tasks`;
    const { mayChat, models } = await readAccess(deployment);
    const seen = fact`may chat: ${mayChat}, models: ${models?.length}`;
    if (mayChat === undefined || (mayChat && !models)) throw differs`Coder does not answer both; ${seen}`;
    return seen;
  },
};

function creation(name: string, wait: boolean): Check {
  return {
    name,
    assumption: `Creation ${wait ? 'with' : 'without'} \`wait\` gives the chat or task that Coder promised.`,
    async run(agent) {
      const { fleet, deployment, timing } = agent.run;
      const { project, role, chats, tasks } = deployment;
      // The check of access reports a failure here.
      const { mayChat, models } = await readAccess(deployment).catch(() => ({
        mayChat: undefined,
        models: undefined,
      }));
      const expected = chats && mayChat !== false && models?.length !== 0 ? 'chat' : tasks && 'task';
      if (!expected) throw notTried`Coder says that this user can create neither a chat nor a task`;
      agent.firstTask = hashQuestion();
      const { error, data } = await fleet.attempt('create_agent_task', {
        name: agent.name,
        task: limited(agent.firstTask.input),
        project,
        role,
        wait,
        timeout_seconds: fleet.seconds(timing.buildMs),
      });
      agent.created = data?.agent;
      if (!data) throw differs`a ${expected} was on offer, but creating it failed: ${causeOf(error)}`;
      if (error) throw await agent.trouble();
      const { kind, status } = data.agent;
      if (kind !== expected) throw differs`a ${expected} was on offer, but it is a ${kind}`;
      if (wait && status !== 'busy' && status !== 'idle') throw differs`it is ${status} after the wait`;
      return fact`a ${kind}, ${status}`;
    },
  };
}

export const createWithWait = creation('create-with-wait', true);
export const createAtOnce = creation('create-at-once', false);

async function answersFirstTask(agent: TestAgent) {
  const { buildMs, turnMs } = agent.run.timing;
  if (agent.created?.status === 'failed') throw notTried`the agent failed to start`;
  const { answer } = await agent.ending(buildMs + turnMs);
  const seen =
    agent.created?.kind === 'chat'
      ? fact`start_workspace called: ${await agent.hasCalled(/^start_workspace$/)}`
      : undefined;
  if (agent.firstTask && answer?.includes(agent.firstTask.expected)) return seen;
  const lack = fact`the answer lacks the command's output`;
  throw seen ? differs`${lack}; ${seen}` : differs`${lack}`;
}

export const toolWithWait: Check = {
  name: 'tool-use-with-wait',
  assumption: 'The first task answers with a hash that only running a command gives.',
  needs: 'agent',
  run: answersFirstTask,
};
export const toolAtOnce: Check = {
  name: 'tool-use-at-once',
  assumption: 'A chat that begins before its workspace is ready waits for it, and then runs a command.',
  needs: 'agent',
  run: answersFirstTask,
};

/** The product believes a "no" and never asks, so only a direct request shows whether the "no" is true. */
export const refusal: Check = {
  name: 'chat-refusal',
  assumption: 'Where Coder says that you may not chat, it does refuse a chat.',
  needs: 'agent',
  async run({ name, created, chats, run: { deployment } }) {
    const { mayChat, models } = await readAccess(deployment);
    if (mayChat !== false && models?.length !== 0) throw notTried`this user may chat`;
    try {
      await chats.create({
        organizationId: deployment.organizationId,
        workspaceId: created?.workspace_id ?? '',
        prompt: limited(wordQuestion().input),
        // The clean-up finds it by this label.
        labels: { [AGENT_LABEL]: name },
      });
    } catch (error) {
      if (hasStatus(error, 400, 403)) return fact`HTTP ${error.status}`;
      throw error;
    }
    throw differs`Coder created a chat, although may chat: ${mayChat}, models: ${models?.length}`;
  },
};
