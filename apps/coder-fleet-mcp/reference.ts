import { BEFORE_CREATING, FIRST_LINE, SECOND_LINE } from './test/live/lines.js';
import { LIVE } from './test/live/settings.js';

const code = (text: string): string => `\`${text}\``;

export default [
  {
    file: 'coder-checks.md',
    title: 'The live check of Coder',
    sections: [
      {
        heading: 'Checks',
        intro:
          'A check `holds`, `differs`, or is `not tried` because the feature is missing, the model declined, an earlier step failed or time ran out.',
        table: {
          headings: ['Check', 'Assumption'],
          rows: [...BEFORE_CREATING, ...FIRST_LINE, ...SECOND_LINE].map(({ name, assumption, chatsOnly }) => [
            code(name),
            chatsOnly ? `${assumption} Needs Chats.` : assumption,
          ]),
        },
      },
      {
        heading: 'Settings',
        table: {
          headings: ['Variable', 'Description'],
          rows: Object.values(LIVE).map(({ name, description }) => [code(name), description]),
        },
      },
    ],
  },
];
