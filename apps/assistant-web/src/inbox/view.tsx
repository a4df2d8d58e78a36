import type { ReactNode } from 'react';
import { Empty } from '../components.js';
import { useInbox } from '../data/inbox.js';
import { Live } from '../ui/live.js';
import { Rows } from '../ui/rows.js';
import { View } from '../ui/view.js';

export function InboxView(): ReactNode {
  return (
    <View title="Inbox">
      <Live reading={useInbox()}>
        {({ items }) => (
          <Rows
            label="Items"
            rows={items}
            keyOf={({ server, id }) => `${server} ${id}`}
            empty={<Empty title="No items" />}
          >
            {({ summary }) => summary}
          </Rows>
        )}
      </Live>
    </View>
  );
}
