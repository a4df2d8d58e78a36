import type { Simulator } from './simulator.js';

const DIFF = [
  'diff --git a/src/login.ts b/src/login.ts',
  '--- a/src/login.ts',
  '+++ b/src/login.ts',
  '@@ -1 +1 @@',
  "-redirect('/');",
  '+redirect(returnTo);',
  '',
].join('\n');

/** A small fleet in varied states, and one workspace that is no agent. */
export function seedDemoFleet({ seedAgent, seedWorkspace }: Simulator): void {
  seedAgent({
    name: 'fix-login',
    prompt: 'Fix the redirect after login',
    answer: 'Login now returns to the requested page. Opened pull request 42.',
    turnLabel: 'Opened a pull request',
    changes: { branch: 'fix-login', pullRequest: 42, diff: DIFF },
    workingTree: [{ branch: 'fix-login' }],
  });
  seedAgent({ name: 'add-search', state: 'busy', prompt: 'Add search to the orders page' });
  seedAgent({
    name: 'review-api',
    preset: 'Reviewer',
    outdated: true,
    unread: false,
    prompt: 'Review the API changes',
    answer: 'Two routes lack paging; the rest is fine.',
  });
  seedAgent({
    name: 'nightly-report',
    template: 'data-pipeline',
    state: 'stopped',
    prompt: 'Build the nightly report',
  });
  seedAgent({ name: 'upgrade-deps', state: 'failed', prompt: 'Upgrade the dependencies' });
  seedAgent({
    name: 'plan-billing',
    prompt: 'Plan the move to monthly billing',
    question: { question: 'When should existing customers move?', options: ['At renewal', 'At once'] },
    minutesAgo: 12,
  });
  seedAgent({ name: 'port-importer', state: 'busy', prompt: 'Port the CSV importer' });
  seedWorkspace({ name: 'scratch', template: 'desktop' });
}
