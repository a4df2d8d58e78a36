import { config } from 'zod/v4/core';

// Before any schema is made: zod would try `new Function`, which a client reports as a breach of its policy.
config({ jitless: true });
