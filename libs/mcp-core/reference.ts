import * as z from 'zod';
import { ErrorSchema } from './src/tools/outcome.js';

export default [
  {
    file: 'errors.md',
    title: 'Errors',
    sections: [
      {
        heading: "A result's error",
        intro:
          '`message` names the cause and `hint` the next step. `retryable` says that the same call may succeed later.',
        schema: z.toJSONSchema(ErrorSchema),
      },
    ],
  },
];
