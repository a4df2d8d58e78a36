import type { ReactNode } from 'react';
import './demo-banner.css';

/** Says above every view what in the demo is not real. */
export function DemoBanner(): ReactNode {
  return (
    <p className="demo-banner" role="note">
      <strong>Demo.</strong> The sessions’ agent and the chat’s model are scripted, and the Coder agents are
      simulated. Processes, git and checks are real.
    </p>
  );
}
