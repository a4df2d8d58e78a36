import { createContext, Settings } from '@quarterdeck/base';
import { ATTENTION_URI, AttentionPage } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { wireForInspection } from './src/assistant.js';
import { ChatBody } from './src/chat/request.js';
import type { AccessRule } from './src/http/access.js';
import { createApp } from './src/http/app.js';
import { documentOf, ERROR_SHAPE, operationsIn } from './src/http/docs.js';
import { FIRING_STATUSES } from './src/http/routes/rules.js';
import { Item } from './src/http/routes/threads.js';
import { LABELS, NAMES, REQUESTS, SELECTORS, TEXTS } from './src/rules/placeholders.js';
import { Rule } from './src/rules/rule.js';
import { SETTING_SPECS } from './src/settings.js';

const WHO_MAY: Record<AccessRule, string> = {
  public: 'Anyone',
  read: '`read`',
  admin: '`admin`',
  '*:read': "`read`, or one server's",
  '*:write': "`write`, or one server's",
};

const settings = new Settings({ program: 'reference', specs: SETTING_SPECS, env: {}, findDotenv: false });
const app = createApp(wireForInspection(createContext(settings, { write() {} })));
const routes = operationsIn(documentOf(app)).map(([route, { summary, responses, 'x-scope': rule }]) => {
  const [status, reply] = Object.entries(responses)[0]!;
  return [`\`${route}\``, WHO_MAY[rule], summary, `${status}: ${reply.description}`];
});

const listed = (names: readonly string[]): string => names.map((name) => `\`${name}\``).join(', ');

export default [
  {
    file: 'assistant-api.md',
    title: "The assistant's HTTP API",
    sections: [
      {
        heading: 'Routes',
        intro: `A running assistant has every schema and status at \`/docs\` and \`/openapi.json\`. ${ERROR_SHAPE}`,
        table: { headings: ['Route', 'Who may', 'Does', 'Reply'], rows: routes },
      },
      { heading: 'A message', schema: z.toJSONSchema(ChatBody, { io: 'input' }) },
      { heading: "A thread's item", schema: z.toJSONSchema(Item, { io: 'input' }) },
    ],
  },
  {
    file: 'attention.md',
    title: "A server's part of the inbox",
    sections: [
      {
        heading: ATTENTION_URI,
        intro:
          '`SERVER --attention` prints the same JSON. Add `?offset=` with `next_offset` for the next page.',
        schema: z.toJSONSchema(AttentionPage, { io: 'input' }),
      },
    ],
  },
  {
    file: 'rules-file.md',
    title: 'The rules file',
    sections: [
      {
        heading: 'A rule',
        intro: 'The file is JSON with comments, and holds `{"rules": […]}`.',
        schema: z.toJSONSchema(Rule, { io: 'input' }),
      },
      {
        heading: 'Placeholders',
        intro: `An item's names are ${listed(NAMES)}. Its texts are ${listed(TEXTS)}, and each \`read\`. A file with a placeholder in any other argument is refused.`,
        table: {
          headings: ['Argument', 'Takes', 'Becomes'],
          rows: [
            [
              listed(SELECTORS),
              'Names',
              'The name. One that would act as a pattern, such as `all`, fails the firing.',
            ],
            [
              listed(REQUESTS),
              'Names and texts',
              'A plain name stands in place. Other text goes below the request, in a block that is marked as data and that it cannot close.',
            ],
            [listed(LABELS), 'Names; texts only beside a `prompt` or `parameters`', 'One line.'],
          ],
        },
      },
      {
        heading: "A firing's status",
        table: {
          headings: ['Status', 'Means'],
          rows: Object.entries(FIRING_STATUSES).map(([status, means]) => [listed([status]), means]),
        },
      },
    ],
  },
];
