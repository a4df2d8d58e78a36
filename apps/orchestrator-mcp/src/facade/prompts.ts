import { column, type Prompt } from '@quarterdeck/mcp-core';

export const prompts: Prompt[] = [
  {
    name: 'delegate_in_parallel',
    title: 'Delegate a task in parallel',
    description: 'Splits a task among sub-agents and joins their answers.',
    arguments: [
      { name: 'task', description: 'The work to split.', required: true },
      {
        name: 'agent_name',
        description: 'The blueprint to use. By default the best fit.',
        values: (read) => column(read, 'list_agent_blueprints', ['blueprints', 'name']),
      },
    ],
    tools: ['list_agent_blueprints', 'start_agent_session', 'wait_for_agent_sessions'],
    steps: ({ task, agent_name }) => [
      `Have sub-agents do this: ${task}`,
      `1. ${agent_name ? `Use the blueprint ${agent_name}.` : 'Choose blueprints with list_agent_blueprints.'} Split the work into parts that need no other context.`,
      '2. Start each with start_agent_session in mode async_poll, and with worktree and a check, such as the tests, if it edits files.',
      '3. Call wait_for_agent_sessions until all have ended.',
      '4. Join their answers for me, and say which failed and where they disagree.',
      '5. If they changed files, review each with get_agent_session_changes, and ask me before merge_agent_sessions.',
    ],
  },
  {
    name: 'review_session',
    title: 'Review a session',
    description: "Checks a session's answer against what it did.",
    arguments: [
      {
        name: 'session_id',
        description: 'The session.',
        required: true,
        values: (read) => column(read, 'list_agent_sessions', ['sessions', 'session_id']),
      },
    ],
    tools: ['get_agent_session_result', 'get_agent_session_events', 'list_agent_sessions'],
    steps: ({ session_id }) => [
      `Review the session ${session_id}.`,
      '1. Read its answer with get_agent_session_result, and what it did with get_agent_session_events.',
      '2. Call list_agent_sessions with descendants_of to see whether any work that it delegated failed.',
      '3. If it has a worktree, read the diff, the conflicts and the check with get_agent_session_changes.',
      '4. Tell me what is done, what it claims without evidence, what remains, and whether to merge it.',
    ],
  },
];
