import { expect } from 'vitest';

/** `expect.poll` for a reading that costs a request or a look into the browser, and so is taken less often. */
export const poll = (read) => expect.poll(read, { timeout: 40_000, interval: 200 });
