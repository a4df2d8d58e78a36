import * as z from 'zod';

/** What a runner must be or have to take a run. */
export const Demands = z.object({
  hostname: z.string().nullish(),
  project_dir: z.string().nullish(),
  executor_profile: z.string().nullish(),
  executor_type: z.string().nullish(),
  tags: z.array(z.string()).nullish(),
});
export type Demands = z.output<typeof Demands>;

/** The demands that a caller may add. The executor's type always comes from the blueprint. */
export const AdditionalDemands = Demands.omit({ executor_type: true });
export type AdditionalDemands = z.output<typeof AdditionalDemands>;
