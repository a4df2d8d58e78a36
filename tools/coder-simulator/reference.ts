import { GENERATIONS } from './src/generations.js';

const code = (text: string): string => `\`${text}\``;

export default [
  {
    file: 'coder-simulator.md',
    title: 'The Coder simulator',
    sections: [
      {
        heading: 'Generations',
        intro:
          '`node dist/coder-simulator.mjs --generation NAME` serves a demo fleet on loopback, and prints its address and token.',
        table: {
          headings: ['Generation', 'Coder', 'Chats under', 'Tasks under'],
          rows: Object.entries(GENERATIONS).map(([name, { version, chats, tasks }]) => [
            code(name),
            version,
            chats.map(code).join(', '),
            tasks.map(code).join(', '),
          ]),
        },
      },
    ],
  },
];
