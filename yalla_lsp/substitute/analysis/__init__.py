"""What an edit outdates: `changes` finds it, `reach` follows names, `staleness` follows symbols."""
