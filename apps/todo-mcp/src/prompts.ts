import { column, type Prompt } from '@quarterdeck/mcp-core';

export const prompts: Prompt[] = [
  {
    name: 'plan_day',
    title: 'Plan the day',
    description: 'Orders what is overdue, due today or important.',
    arguments: [
      {
        name: 'tag',
        description: 'Only todos with this tag.',
        values: (read) => column(read, 'list_todos', ['todos', 'tags'], { limit: 100 }),
      },
    ],
    tools: ['list_todos'],
    steps: ({ tag }) => [
      `Plan my day${tag ? `, from the todos with the tag ${tag}` : ''}.`,
      '1. Call list_todos with due_date_filter overdue, then today, and once with ready true and priority high.',
      '2. Give me one short list in the order in which to do them, with each blocker before what it blocks, and say what you would put off.',
      'Change nothing until I agree.',
    ],
  },
];
