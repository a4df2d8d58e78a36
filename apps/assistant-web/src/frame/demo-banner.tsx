import type { ReactNode } from 'react';
import './demo-banner.css';

/** Says above every view what in the demo is not real. */
export function DemoBanner(): ReactNode {
  return (
    <p className="demo-banner" role="note">
      <strong>Demo.</strong> The agent and the model are scripted, and Coder is simulated. The rest is real.
    </p>
  );
}
