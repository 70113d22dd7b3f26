package npm

// These read one value of a package.json, and take one of another type as absent.

func text(value any) string {
	s, _ := value.(string)
	return s
}

func field(value any, key string) any {
	object, _ := value.(map[string]any)
	return object[key]
}

func list(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		items := []string{}
		for _, item := range value {
			if s := text(item); s != "" {
				items = append(items, s)
			}
		}
		return items
	}
	return nil
}

func table(value any) map[string]string {
	object, _ := value.(map[string]any)
	items := make(map[string]string, len(object))
	for key, item := range object {
		if s, ok := item.(string); ok {
			items[key] = s
		}
	}
	return items
}

// flags reads an object of booleans, or with a key, that field of each of its objects.
func flags(value any, key string) map[string]bool {
	object, _ := value.(map[string]any)
	items := map[string]bool{}
	for name, item := range object {
		if key != "" {
			item = field(item, key)
		}
		if flag, ok := item.(bool); ok {
			items[name] = flag
		}
	}
	return items
}
