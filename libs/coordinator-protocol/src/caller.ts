import * as z from 'zod';

/** The API level from which a coordinator keeps owners apart. */
export const OWNERS_LEVEL = 4;

/**
 * May stand before the path of any request that names a user. A coordinator below `OWNERS_LEVEL` would ignore
 * the user and act with the service's rights, but it has no such path, and so does nothing.
 */
export const ON_BEHALF_PREFIX = '/on-behalf';

/** What `GET /caller` answers: whom the coordinator takes its caller for. */
export const CallerIdentity = z.object({ name: z.string(), owner: z.string(), scopes: z.array(z.string()) });
export type CallerIdentity = z.output<typeof CallerIdentity>;
