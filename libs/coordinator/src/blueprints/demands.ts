import type { Demands, Registration } from '@quarterdeck/coordinator-protocol';

const SINGLE_VALUED = ['hostname', 'project_dir', 'executor_profile', 'executor_type'] as const;

/** For each single value the first source that sets it wins. Tags are united. */
export function mergeDemands(...sources: (Demands | null | undefined)[]): Demands {
  const merged: Demands = {};
  for (const key of SINGLE_VALUED) {
    const value = sources.find((source) => source?.[key])?.[key];
    if (value) merged[key] = value;
  }
  return { ...merged, tags: [...new Set(sources.flatMap((source) => source?.tags ?? []))] };
}

/** What keeps this runner from taking such a run, as in `lacks the tag "gpu"`; undefined if nothing does. */
export function whyNoMatch(runner: Registration, demands: Demands | null | undefined): string | undefined {
  const offered = {
    hostname: [runner.hostname],
    project_dir: [runner.project_dir],
    executor_profile: [runner.executor_profile, ...(runner.profiles ?? []).map(({ name }) => name)],
    executor_type: [runner.executor?.type, ...(runner.executor_types ?? [])],
  };
  for (const key of SINGLE_VALUED) {
    const wanted = demands?.[key];
    if (wanted && !offered[key].includes(wanted)) return `lacks the ${key} "${wanted}"`;
  }
  const wantedTags = demands?.tags ?? [];
  const missing = wantedTags.find((tag) => !runner.tags?.includes(tag));
  if (missing !== undefined) return `lacks the tag "${missing}"`;
  if (runner.require_matching_tags && wantedTags.length === 0)
    return 'takes only runs that demand one of its tags';
  return undefined;
}

export function runnerMatches(runner: Registration, demands: Demands | null | undefined): boolean {
  return whyNoMatch(runner, demands) === undefined;
}
