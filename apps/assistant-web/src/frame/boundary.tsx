import { Component, type ReactNode } from 'react';
import { Problem } from '../components.js';
import { View } from '../ui/view.js';

/** A view that throws, as on a reply of an unforeseen shape, must not take the navigation and the chat with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error): { error: Error } => ({ error });

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <View title="This view cannot be shown">
        <Problem
          text={String(error)}
          hint="Check that the servers and the assistant are of the same version."
          retry={() => location.reload()}
        />
      </View>
    );
  }
}
