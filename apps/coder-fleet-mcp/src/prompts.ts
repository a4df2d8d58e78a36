import { column, type Prompt } from '@quarterdeck/mcp-core';

export const prompts: Prompt[] = [
  {
    name: 'fan_out_task',
    title: 'Fan a task out over a fleet',
    description: 'Splits a task, gives each part to an agent of its own, and collects the results.',
    arguments: [
      { name: 'task', description: 'The work, and what to split it by.', required: true },
      {
        name: 'project',
        description: 'The template to use.',
        required: true,
        values: (read) => column(read, 'list_agent_projects', ['projects', 'name']),
      },
      {
        name: 'role',
        description: "By default the project's usual one.",
        values: (read, { project }) => column(read, 'list_agent_roles', ['roles', 'name'], { project }),
      },
    ],
    tools: ['list_agent_roles', 'create_agent_tasks', 'wait_for_agents'],
    steps: ({ task, project, role }) => [
      `Have agents in the project ${project}${role ? `, in the role ${role},` : ''} do this: ${task}`,
      '1. Call list_agent_roles to learn which parameters the project requires.',
      '2. Split the work into parts that touch different files. Write each as a task that needs no other context and ends in a pull request.',
      '3. Show me the parts. When I agree, create them all with one create_agent_tasks call, under names that share a prefix.',
      '4. Call wait_for_agents with that prefix as name_pattern until none is still working.',
      '5. Give me a table of agent, outcome and pull request. Delete nothing.',
    ],
  },
  {
    name: 'review_finished_agents',
    title: 'Review finished agents',
    description: 'Reads what idle and failed agents have done, and says what to merge, steer or delete.',
    arguments: [
      {
        name: 'name_pattern',
        description: 'A name, or a pattern such as ticket-*. By default all.',
        values: (read) => column(read, 'list_agents', ['agents', 'name']),
      },
    ],
    tools: ['list_agents', 'get_agent_logs', 'get_agent_changes', 'get_agent_details'],
    steps: ({ name_pattern }) => [
      'Review the agents that have finished.',
      `1. Call list_agents${name_pattern ? ` with name_pattern ${name_pattern}` : ''}.`,
      '2. For each idle one, compare its last answer (get_agent_logs) with its diff (get_agent_changes). For each failed one, read get_agent_details.',
      '3. Tell me for each: ready to merge, needs more work (with the message that you would send), or can go. Point out uncommitted work, and changes that have no pull request.',
      'Change nothing until I agree.',
    ],
  },
];
