import * as z from 'zod';
import { ErrorSchema } from './src/tools/outcome.js';

export default [
  {
    file: 'errors.md',
    title: 'Errors',
    sections: [{ heading: "A result's error", schema: z.toJSONSchema(ErrorSchema) }],
  },
];
